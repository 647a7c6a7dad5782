#pragma once

#include <cufft.h>
#include "stages/runtime/cpu/scheduler/work.hpp"

namespace stages::cpu {

// Where the elements of one side of a transform are.
struct FftLayout {
  std::vector<s64> embedding;  // the sizes of the array that holds them; empty for no gaps
  s64 stride = 1;
  s64 distance = 0;  // from one transform of the batch to the next
};

struct FftPlan {
  cufftType type = CUFFT_C2C;
  std::vector<s64> sizes;  // the last changes fastest; empty until the plan is made
  s64 batch = 1;
  FftLayout input;
  FftLayout output;

  bool from_real() const { return type == CUFFT_R2C || type == CUFFT_D2Z; }
  bool to_real() const { return type == CUFFT_C2R || type == CUFFT_Z2D; }

  void run(u64 from, u64 to, bool inverse, CheckedMemory& memory) const;
};

}  // namespace stages::cpu
