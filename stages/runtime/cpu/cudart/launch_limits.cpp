#include "stages/runtime/cpu/cudart/launch_limits.hpp"

#include <fmt/ranges.h>

#include "stages/runtime/cpu/cudart/functions.hpp"
#include "stages/runtime/cpu/cudart/properties.hpp"
#include "stages/runtime/cpu/engine/warp.hpp"

namespace stages::cpu {

void check_limits(const Context& state, const Kernel& kernel,
                  const cudaLaunchConfig_t& configuration) {
  const cudaDeviceProp& device = device_properties(state.registry);
  const Extent grid = extent_of(configuration.gridDim);
  const Extent block = extent_of(configuration.blockDim);
  const cudaError_t bad_shape = state.registry.index.toolkit() >= 13000
                                    ? cudaErrorInvalidValue
                                    : cudaErrorInvalidConfiguration;
  const u64 threads = u64{block[0]} * block[1] * block[2];
  const auto require_threads = [&](int limit, cudaError_t error, std::string_view what) {
    if (std::cmp_less_equal(threads, limit)) return;
    fail(error,
         "it asks for {} threads in a block, and {} is {}. Use more blocks, each with fewer "
         "threads.",
         threads, what, limit);
  };
  if (threads == 0 || std::ranges::contains(grid, 0)) {
    fail(
        bad_shape,
        "its grid is ({}) and its block ({}), and no size may be 0. Round the number of blocks up: "
        "(n + threads - 1) / threads.",
        fmt::join(grid, ","), fmt::join(block, ","));
  }
  require_threads(device.maxThreadsPerBlock, bad_shape, "the limit");
  for (int axis = 0; axis < 3; ++axis) {
    for (const auto& [what, size, limit] :
         {std::tuple{"grid", grid[axis], device.maxGridSize[axis]},
          {"block", block[axis], device.maxThreadsDim[axis]}}) {
      if (std::cmp_less_equal(size, limit)) continue;
      fail(bad_shape, "its {} has {} in {}, and the limit is {}. Put the longest side in x.", what,
           size, "xyz"[axis], limit);
    }
  }

  const ptx::Function& function = *kernel.program->kernel().function;
  const cudaFuncAttributes attributes = attributes_of(state, kernel);
  if (function.directive("maxntid") != nullptr || function.directive("reqntid") != nullptr)
    require_threads(attributes.maxThreadsPerBlock, cudaErrorInvalidValue, "its __launch_bounds__");
  require_threads(attributes.maxThreadsPerBlock, cudaErrorLaunchOutOfResources,
                  "the limit with this kernel's registers");
  if (std::cmp_greater(configuration.dynamicSmemBytes, attributes.maxDynamicSharedSizeBytes)) {
    fail(cudaErrorInvalidValue,
         "it asks for {} bytes of dynamic shared memory, and may have {}. Ask for less, or "
         "raise cudaFuncAttributeMaxDynamicSharedMemorySize.",
         configuration.dynamicSmemBytes, attributes.maxDynamicSharedSizeBytes);
  }
  if (attributes.localSizeBytes > kLargestStack) {
    fail(cudaErrorInvalidValue,
         "each thread needs {} bytes of local memory, and the limit is {}. Put the large "
         "arrays into memory from cudaMalloc.",
         attributes.localSizeBytes, kLargestStack);
  }
}

void check_residency(Context& state, const KernelLaunch& launch) {
  const auto& [grid, block] = std::tie(launch.grid, launch.block);
  const int multiprocessors = device_properties(state.registry).multiProcessorCount;
  const int resident =
      resident_blocks(state, launch.function, static_cast<int>(block[0] * block[1] * block[2]),
                      launch.dynamic_shared_bytes);
  const u64 blocks = u64{grid[0]} * grid[1] * grid[2];
  if (std::cmp_less_equal(blocks, resident * multiprocessors)) return;
  fail(cudaErrorCooperativeLaunchTooLarge,
       "All {} blocks must be resident at once, but the {} multiprocessors hold only {} each. "
       "Launch at most {} "
       "blocks, and let each thread loop over more data.",
       blocks, multiprocessors, resident, resident * multiprocessors);
}

}  // namespace stages::cpu
