// A kernel's attributes and its occupancy.

#include "stages/runtime/cpu/cudart/functions.hpp"

#include <cuda_occupancy.h>

#include <numeric>

#include "stages/runtime/cpu/cudart/properties.hpp"

namespace stages::cpu {
namespace {

// For a kernel that ptxas has not seen in this build; few enough to limit nothing.
constexpr int kAssumedRegisters = 32;

int most_threads(const cudaDeviceProp& device, const Kernel& kernel) {
  // Registers go to warps in units of 256, from four equal parts of the register file.
  const auto of_warp = static_cast<int>(
      round_up(std::max(kernel.registers.value_or(kAssumedRegisters), 1) * u64{kWarpSize}, 256));
  s64 threads =
      std::min(device.regsPerBlock / 4 / of_warp * 4 * kWarpSize, device.maxThreadsPerBlock);
  for (const char* name : {"maxntid", "reqntid"}) {
    if (const ptx::Directive* bound = kernel.program->kernel().function->directive(name)) {
      threads = std::min(threads, std::ranges::fold_left(bound->values, s64{1}, std::multiplies()));
    }
  }
  return static_cast<int>(threads);
}

// The arguments of cuda_occupancy.h's functions.
struct Residency {
  cudaOccDeviceProp device;
  cudaOccFuncAttributes function;
  cudaOccDeviceState preferences;

  Residency(Context& state, const void* kernel)
      : device(device_properties(state.registry)),
        function(attributes_of(state, state.kernel(kernel))) {
    preferences.carveoutConfig = state.kernel(kernel).shared_carveout;
  }
};

}  // namespace

int resident_blocks(Context& state, const void* kernel, int threads, size_t shared_bytes) {
  const Residency given(state, kernel);
  cudaOccResult result{};
  require(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &given.device, &given.function,
                                                  &given.preferences, threads,
                                                  shared_bytes) == CUDA_OCC_SUCCESS);
  return result.activeBlocksPerMultiprocessor;
}

cudaFuncAttributes attributes_of(const Context& state, const Kernel& kernel) {
  const cudaDeviceProp& device = device_properties(state.registry);
  const Program& program = *kernel.program;
  const int unused_shared =
      static_cast<int>(device.sharedMemPerBlock) - static_cast<int>(program.static_shared_bytes);
  return {.sharedSizeBytes = program.static_shared_bytes,
          .localSizeBytes = program.kernel().local_bytes,
          .maxThreadsPerBlock = most_threads(device, kernel),
          .numRegs = kernel.registers.value_or(kAssumedRegisters),
          .ptxVersion = kernel.module->architecture(),
          .binaryVersion = kernel.module->architecture(),
          .maxDynamicSharedSizeBytes = kernel.dynamic_shared_limit.value_or(unused_shared),
          .preferredShmemCarveout = kernel.shared_carveout};
}

extern "C" {

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return api([&](Context& state) { out(attributes) = attributes_of(state, state.kernel(kernel)); });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return api([&](Context& state) {
    Kernel& kernel = state.kernel(function);
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      require(value >= 0 && value + u64{kernel.program->static_shared_bytes} <=
                                device_properties(state.registry).sharedMemPerBlockOptin);
      kernel.dynamic_shared_limit = value;
    } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
      require(value >= -1 && value <= 100);
      kernel.shared_carveout = value;
    } else {
      require(attribute > cudaFuncAttributePreferredSharedMemoryCarveout &&
              attribute < cudaFuncAttributeMax);
      refuse("thread block clusters (cudaFuncSetAttribute)");
    }
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache preference) {
  return api([&](Context& state) {
    state.kernel(kernel);
    require(static_cast<unsigned>(preference) <= cudaFuncCachePreferEqual);
  });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig /*banks*/) {
  return api([&](Context& state) { state.kernel(kernel); });
}

cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return api([&](Context& state) { out(name) = state.kernel(kernel).name.c_str(); });
}

cudaError_t cudaFuncGetParamInfo(const void* kernel, size_t index, size_t* offset, size_t* bytes) {
  return api([&](Context& state) {
    const std::vector<Range>& parameters = state.kernel(kernel).program->kernel().parameters;
    require(index < parameters.size());
    out(offset) = parameters[index].offset;
    if (bytes != nullptr) *bytes = parameters[index].bytes;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel,
                                                          int threads, size_t shared_bytes) {
  return api(
      [&](Context& state) { out(blocks) = resident_blocks(state, kernel, threads, shared_bytes); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned /*flags*/) {
  return api(
      [&](Context& state) { out(blocks) = resident_blocks(state, kernel, threads, shared_bytes); });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* kernel, int blocks,
                                                      int threads) {
  return api([&](Context& state) {
    const Residency given(state, kernel);
    require(cudaOccAvailableDynamicSMemPerBlock(&out(bytes), &given.device, &given.function,
                                                &given.preferences, blocks,
                                                threads) == CUDA_OCC_SUCCESS);
  });
}
}

}  // namespace stages::cpu
