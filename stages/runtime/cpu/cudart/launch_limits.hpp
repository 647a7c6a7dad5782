#pragma once

#include "stages/runtime/cpu/cudart/context.hpp"

namespace stages::cpu {

// Throws the Failure that a GPU gives for a launch beyond its limits. The reason can follow "The
// kernel never started:".
void check_limits(const Context& state, const Kernel& kernel,
                  const cudaLaunchConfig_t& configuration);

// The same for a cooperative launch, whose blocks must all fit on the card at once.
void check_residency(Context& state, const KernelLaunch& launch);

}  // namespace stages::cpu
