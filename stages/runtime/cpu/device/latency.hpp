#pragma once

#include "stages/runtime/cpu/ir/program.hpp"

namespace stages::cpu {

// On a GPU the warps of a block start together, and a load from global memory takes long. So what
// one warp stores to shared memory before its first load comes before what the others do after
// theirs. Published kernels rely on that without a barrier. This makes the warps of such a kernel
// take turns at those loads, so that it gives a GPU's result. The checker still reports the race.
void imitate_load_latency(Routine& kernel);

}  // namespace stages::cpu
