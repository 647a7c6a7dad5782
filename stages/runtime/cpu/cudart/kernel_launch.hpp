#pragma once

#include "stages/runtime/cpu/cudart/context.hpp"

namespace stages::cpu {

// Checks a launch and copies its arguments. A graph may submit the result many times.
KernelLaunch prepare_launch(Context& state, const void* function,
                            const cudaLaunchConfig_t& configuration, void** arguments);

// For each submission: counts the launch, and gives the device what the kernel needs.
void announce_launch(Context& state, KernelLaunch& launch);

// Reports mistakes in the arguments, and returns the memory that the host must now leave alone.
std::vector<const Allocation*> check_arguments(Context& state, const KernelLaunch& launch);

}  // namespace stages::cpu
