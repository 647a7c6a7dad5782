#include "stages/runtime/cpu/libraries/matrix_algebra.hpp"
#include <thread>
#include "stages/runtime/cpu/base/simd.hpp"
#include "stages/runtime/cpu/libraries/tuned_product.hpp"

namespace stages::cpu {

namespace {

constexpr s64 kMultiplicationsOfAThread = 1 << 24;

// In squares, so that a transposed matrix stays in the cache too.
template <class T>
std::vector<T> packed(const Entries& entries, s64 rows, s64 columns) {
  constexpr s64 kSide = 32;
  std::vector<T> values(rows * columns);
  for (s64 top = 0; top < rows; top += kSide) {
    for (s64 column = 0; column < columns; ++column) {
      for (s64 row = top; row < std::min(top + kSide, rows); ++row)
        values[column * rows + row] = static_cast<T>(entries(row, column));
    }
  }
  return values;
}

template <class T>
void multiply_columns(ProductSize size, const T* a, const T* b, T* c) {
  if (has_simd()) return tuned_product(size.rows, size.inner, size.columns, a, b, c);
  for (s64 column = 0; column < size.columns; ++column) {
    for (s64 i = 0; i < size.inner; ++i) {
      for (s64 row = 0; row < size.rows; ++row)
        c[column * size.rows + row] += a[i * size.rows + row] * b[column * size.inner + i];
    }
  }
}

template <class T>
Entries product_in(const Entries& a, const Entries& b, ProductSize size, int threads) {
  const std::vector<T> left = packed<T>(a, size.rows, size.inner);
  const std::vector<T> right = packed<T>(b, size.inner, size.columns);
  const auto result = std::make_shared<std::vector<T>>(size.rows * size.columns);
  // The pieces do not depend on the number of threads, so neither does the rounding.
  const s64 width = std::max<s64>(256, kMultiplicationsOfAThread / (size.rows * size.inner + 1));
  std::atomic<s64> next = 0;
  const auto work = [&] {
    for (s64 first = 0; (first = next.fetch_add(width)) < size.columns;) {
      multiply_columns({size.rows, size.inner, std::min(width, size.columns - first)}, left.data(),
                       right.data() + first * size.inner, result->data() + first * size.rows);
    }
  };
  std::vector<std::jthread> helpers;
  for (s64 i = 1; i < threads && i * width < size.columns; ++i) helpers.emplace_back(work);
  work();
  helpers.clear();
  return [result, rows = size.rows](s64 row, s64 column) { return (*result)[column * rows + row]; };
}

}  // namespace

Entries product_of(const Entries& a, const Entries& b, ProductSize size, cudaDataType type,
                   int threads) {
  return type == CUDA_R_64F || type == CUDA_R_32I ? product_in<f64>(a, b, size, threads)
                                                  : product_in<f32>(a, b, size, threads);
}

Entries symmetric(View stored, Part part) {
  return [=](s64 i, s64 j) { return is_in(part, i, j) ? stored(i, j) : stored(j, i); };
}

Entries triangular(View stored, Part part, bool unit_diagonal) {
  return [=](s64 i, s64 j) {
    return i == j && unit_diagonal ? 1 : is_in(part, i, j) ? stored(i, j) : 0;
  };
}

Entries transpose(Entries entries) {
  return [entries = std::move(entries)](s64 i, s64 j) { return entries(j, i); };
}

void solve_triangular(const Entries& a, Part part, View b, s64 rows, s64 columns, f64 factor_of_b) {
  const std::vector<f64> matrix = packed<f64>(a, rows, rows);
  std::vector<f64> x(rows);
  for (s64 column = 0; column < columns; ++column) {
    for (s64 row = 0; row < rows; ++row) x[row] = factor_of_b * b(row, column);
    for (s64 step = 0; step < rows; ++step) {
      const s64 known = part == Part::Lower ? step : rows - 1 - step;
      const f64 value = x[known] / matrix[known * rows + known];
      b.set(known, column, value);
      const s64 first = part == Part::Lower ? known + 1 : 0;
      for (s64 row = first; row < first + rows - 1 - step; ++row)
        x[row] -= value * matrix[known * rows + row];
    }
  }
}

}  // namespace stages::cpu
