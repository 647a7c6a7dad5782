#pragma once

#include <cfenv>
#include <span>
#include "stages/runtime/cpu/tensor/fragment.hpp"

namespace stages::cpu {

// What one instruction of the tensor cores computes.
struct MatrixProduct {
  Fragment a;
  Fragment b;
  Fragment c;
  Fragment d;
  int fused_terms = 16;         // this many products of floats are summed before a rounding
  int rounding = FE_TONEAREST;  // for doubles
  bool saturates = false;       // for integers
  bool differs = false;         // single bits are combined with xor, and not with and
  bool in_quads = false;        // see quad_fragment_of

  int operations_per_lane() const { return 2 * d.per_lane * a.columns; }
};

// Each register is the address of its 32 lanes: first those of D, then of A, of B and of C.
// D may be any of the others.
void multiply(const MatrixProduct& product, std::span<void* const> registers);

}  // namespace stages::cpu
