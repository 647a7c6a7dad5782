#pragma once

#include <vector>
#include "stages/runtime/cpu/base/lanes.hpp"
#include "stages/runtime/cpu/tensor/element.hpp"

namespace stages::cpu {

// D = A x B + C, where A has m rows and k columns, and B has k rows and n columns.
struct MatrixShape {
  int m = 0;
  int n = 0;
  int k = 0;
};

enum class Matrix { A, B, Accumulator };

struct Position {
  int row;
  int column;
};

// How a matrix is spread over the registers of a warp.
struct Fragment {
  Element element;
  int rows = 0;
  int columns = 0;
  int per_lane = 0;
  std::vector<u16> places;  // by element and then by lane: row * columns + column

  int registers() const { return per_lane / element.per_register(); }
  Position position(int lane, int index) const {
    const int place = places[index * kWarpSize + lane];
    return {place / columns, place % columns};
  }
};

Fragment fragment_of(Matrix matrix, MatrixShape shape, const Element& element);

// In Volta's mma.m8n8k4, each group of eight lanes computes a product of its own. The four A and
// the four accumulators lie below each other, and the four B side by side.
Fragment quad_fragment_of(Matrix matrix, bool by_rows, const Element& element);

}  // namespace stages::cpu
