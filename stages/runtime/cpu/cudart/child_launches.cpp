#include "stages/runtime/cpu/cudart/child_launches.hpp"
#include "stages/runtime/cpu/cudart/kernel_launch.hpp"
#include "stages/runtime/cpu/cudart/launch_limits.hpp"
#include "stages/runtime/cpu/cudart/properties.hpp"
#include "stages/runtime/cpu/journal/journal.hpp"
#include "stages/runtime/cpu/journal/settings.hpp"

namespace stages::cpu {

namespace {

class HostSide : public DeviceRuntime {
 public:
  std::expected<Child, cudaError_t> prepare_launch(u64 address, Extent grid, Extent block,
                                                   u32 shared_bytes) override {
    Context& state = context();
    const std::scoped_lock lock(state.mutex);
    const void*& function = functions_[address];
    if (function == nullptr) function = function_at(state, address);
    if (function == nullptr) return std::unexpected(cudaErrorInvalidDeviceFunction);
    const Kernel& kernel = state.kernel(function);
    try {
      check_limits(state, kernel, {dim3_of(grid), dim3_of(block), shared_bytes});
    } catch (const Failure& failure) {
      report_failed_child(kernel, failure);
      return std::unexpected(cudaErrorInvalidConfiguration);
    }
    KernelLaunch launch{
        .program = kernel.program.get(), .grid = grid, .block = block, .function = function};
    announce_launch(state, launch);
    return Child{launch.program,
                 grid,
                 block,
                 shared_bytes,
                 std::vector<CacheLine>(launch.program->parameter_bytes / sizeof(CacheLine) + 1),
                 launch.shape,
                 launch.watched};
  }

  std::expected<int, cudaError_t> attribute(cudaDeviceAttr attribute) override try {
    return device_attribute(context().registry, attribute);
  } catch (const Failure& failure) {
    return std::unexpected(failure.error);
  }

  const char* error_text(cudaError_t error, bool as_name) override {
    return as_name ? cudaGetErrorName(error) : cudaGetErrorString(error);
  }

 private:
  static void report_failed_child(const Kernel& kernel, const Failure& failure) {
    if (!settings().options.checks()) return;
    journal::add_finding(
        {.kind = "launch_failed",
         .severity = "warning",
         .kernel = kernel.name,
         .message = "Another kernel launched this one, and it never started: " + failure.reason});
  }

  // A kernel that only device code names may have no function on the host. It is then registered
  // under its address.
  static const void* function_at(Context& state, u64 address) {
    for (Module& module : state.registry.modules) {
      const Symbol* const symbol = module.image ? module.image->kernel_at(address) : nullptr;
      if (symbol == nullptr) continue;
      for (const auto& [function, kernel] : state.registry.kernels) {
        if (kernel.module == &module && kernel.name == symbol->function->name) return function;
      }
      state.registry.kernels[pointer_to(address)] = {&module, symbol->function->name};
      return pointer_to(address);
    }
    return nullptr;
  }

  std::map<u64, const void*> functions_;
};

}  // namespace

// Never destroyed: the program's own destructors may still call CUDA.
DeviceRuntime& device_runtime() {
  static auto* const instance = new HostSide;
  return *instance;
}

}  // namespace stages::cpu
