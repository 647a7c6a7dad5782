#include "stages/runtime/cpu/tensor/fragment.hpp"
#include <algorithm>

namespace stages::cpu {

namespace {

Fragment tabulate(const Element& element, int rows, int columns, const auto& position_of) {
  Fragment fragment{element, rows, columns, rows * columns / kWarpSize};
  for (int index = 0; index < fragment.per_lane; ++index) {
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const Position at = position_of(lane, index);
      fragment.places.push_back(static_cast<u16>(at.row * columns + at.column));
    }
  }
  return fragment;
}

Position transposed(Position at) { return {at.column, at.row}; }

// A matrix is cut into tiles of 8 rows. Four neighbouring lanes share each row of a tile, and each
// holds `run` elements of it. The tiles are numbered down a band of rows, then along that band, and
// then band by band.
Position in_tiles(int lane, int index, int run, int band_rows, int columns) {
  const int tile = index / run;
  const int down = band_rows / 8;
  const int along = columns / (4 * run);
  return {tile / down / along * band_rows + tile % down * 8 + lane / 4,
          (tile / down % along * 4 + lane % 4) * run + index % run};
}

}  // namespace

// PTX documents the layouts of mma. Those of wmma are as an H100 has them.
Fragment fragment_of(Matrix matrix, MatrixShape shape, const Element& element) {
  const auto [m, n, k] = shape;
  const int run = element.per_register();
  if (matrix == Matrix::A) {
    return tabulate(element, m, k, [&](int lane, int index) {
      return in_tiles(lane, index, run, std::min(shape.m, 16), shape.k);
    });
  }
  if (matrix == Matrix::B) {
    return tabulate(element, k, n, [&](int lane, int index) {
      return transposed(in_tiles(lane, index, run, shape.n == 32 ? 16 : 8, shape.k));
    });
  }
  return tabulate(element, m, n, [&](int lane, int index) {
    return shape.n == 32 ? transposed(in_tiles(lane, index, 2, 16, shape.m))
                         : in_tiles(lane, index, 2, std::min(shape.m, 16), shape.n);
  });
}

Fragment quad_fragment_of(Matrix matrix, bool by_rows, const Element& element) {
  const auto first_row = [](int lane) { return lane % 16 / 4 * 8 + lane / 16 * 4; };
  const auto whole_rows = [&](int lane, int index) {
    return Position{first_row(lane) + lane % 4, index};
  };
  const auto whole_columns = [&](int lane, int index) {
    return Position{first_row(lane) + index, lane % 4};
  };
  if (matrix == Matrix::A)
    return by_rows ? tabulate(element, 32, 4, whole_rows) : tabulate(element, 32, 4, whole_columns);
  if (matrix == Matrix::B) {
    return tabulate(element, 4, 32, [&](int lane, int index) {
      return transposed(by_rows ? whole_columns(lane, index) : whole_rows(lane, index));
    });
  }
  if (element.bits == 16) return tabulate(element, 32, 8, whole_rows);
  return tabulate(element, 32, 8, [&](int lane, int index) {
    return Position{first_row(lane) + (lane & 1) + (index & 2), (index & 5) + (lane & 2)};
  });
}

}  // namespace stages::cpu
