#pragma once

#include "stages/runtime/cpu/libraries/operand.hpp"

namespace stages::cpu {

struct ProductSize {
  s64 rows;
  s64 inner;
  s64 columns;
};

// It is computed at once, in float unless `type` is double or an integer.
Entries product_of(const Entries& a, const Entries& b, ProductSize size, cudaDataType type,
                   int threads);

// These make a whole matrix of the part that is stored.
Entries symmetric(View stored, Part part);
Entries triangular(View stored, Part part, bool unit_diagonal);
Entries transpose(Entries entries);

// Replaces b with the x for which a x = b. `part` is the triangle of a that is not 0.
void solve_triangular(const Entries& a, Part part, View b, s64 rows, s64 columns, f64 factor_of_b);

}  // namespace stages::cpu
