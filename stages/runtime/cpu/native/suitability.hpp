#pragma once

#include "stages/runtime/cpu/native/liveness.hpp"

namespace stages::cpu {

// Compiled code runs a block to its end, and never lets another warp or block go first except at
// __syncthreads(). This is false for a kernel that may need more than that.
bool never_waits(const Program& program);

// An atomic sum of 32-bit integers whose result nobody reads.
bool only_counts(const Op& op, const Liveness& liveness);

// Whether no thread of the kernel can rely on another block's counting before the kernel ends.
bool may_defer_counting(const Program& program, const Liveness& liveness);

}  // namespace stages::cpu
