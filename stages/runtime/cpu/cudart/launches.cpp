// Launching a kernel, in the words of each compiler. `kernel<<<grid, block>>>(arguments)` pushes a
// configuration and calls a stub, which pops it and launches.

#include "stages/runtime/cpu/cudart/failed_calls.hpp"
#include "stages/runtime/cpu/cudart/kernel_launch.hpp"

namespace stages::cpu {
namespace {

// A stack, because an argument of one launch may itself make another.
std::vector<cudaLaunchConfig_t>& pushed_configurations() {
  // Not destroyed with the thread, since the destructor of a static object may still launch.
  thread_local auto* const configurations = new std::vector<cudaLaunchConfig_t>;
  return *configurations;
}

thread_local const void* pushed_from = nullptr;  // the place of a `<<<>>>` that is under way

void launch(Context& state, const void* function, const cudaLaunchConfig_t& configuration,
            void** arguments) {
  const StreamObject& stream = state.stream(configuration.stream);
  try {
    state.submit(configuration.stream, prepare_launch(state, function, configuration, arguments));
  } catch (const Failure&) {
    if (Capture* capture = state.captures.of(stream.order)) capture->invalidated = true;
    throw;
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): these are the names that the compilers call
extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  pushed_configurations().push_back({grid, block, shared_bytes, stream});
  pushed_from = __builtin_return_address(0);
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       cudaStream_t* stream) {
  if (pushed_configurations().empty()) return last_error() = cudaErrorMissingConfiguration;
  const cudaLaunchConfig_t top = pushed_configurations().back();
  pushed_configurations().pop_back();
  std::tie(*grid, *block, *shared_bytes, *stream) =
      std::tie(top.gridDim, top.blockDim, top.dynamicSmemBytes, top.stream);
  return cudaSuccess;
}

// The stubs of nvcc 12 and clang call this.
cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return api([&](Context& state) {
    const cudaLaunchConfig_t configuration{grid, block, shared_bytes, stream};
    const void* const place = std::exchange(pushed_from, nullptr);
    if (place != nullptr) set_caller(place);
    try {
      launch(state, function, configuration, arguments);
    } catch (Failure& failure) {
      const auto kernel = state.registry.kernels.find(function);
      if (place != nullptr && kernel != state.registry.kernels.end()) {
        note_failed_launch(kernel->second.name, failure);
        failure.noted = true;
      }
      throw;
    }
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* configuration, const void* function,
                                void** arguments) {
  return api([&](Context& state) { launch(state, function, out(configuration), arguments); });
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, size_t shared_bytes,
                                        cudaStream_t stream) {
  return api([&](Context& state) {
    cudaLaunchAttribute attribute{.id = cudaLaunchAttributeCooperative, .val = {.cooperative = 1}};
    launch(state, function, {grid, block, shared_bytes, stream, &attribute, 1}, arguments);
  });
}

// A kernel's handle is the address of its host function, so either serves wherever one is wanted.
cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return api_despite_fault([&](Context& state) {
    require(state.registry.kernels.contains(function), cudaErrorInvalidDeviceFunction);
    out(kernel) = static_cast<cudaKernel_t>(const_cast<void*>(function));
  });
}

// Those of nvcc 13 call these two.
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(function));
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace stages::cpu
