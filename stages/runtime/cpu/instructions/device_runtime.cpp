#include "stages/runtime/cpu/instructions/builtin_call.hpp"
#include "stages/runtime/cpu/instructions/builtins.hpp"

namespace stages::cpu {

// The runtime API as kernels call it, for dynamic parallelism.
namespace {

constexpr u64 kTailStream = 3;      // cudaStreamTailLaunch
constexpr u64 kCreatedHandle = 16;  // children run in order, so streams and events need no state

DeviceRuntime& runtime_of(const BuiltinCall& call) {
  DeviceRuntime* const runtime = call.grid().machine().device_runtime;
  if (runtime == nullptr) refuse("dynamic parallelism without the runtime API");
  return *runtime;
}

u64 failed_with(const BuiltinCall& call, cudaError_t error) {
  call.grid().children().set_last_error(call.thread_in_grid(), error);
  return error;
}

void submit_child(const BuiltinCall& call, Child child, u64 stream) {
  call.grid().children().submit(std::move(child), stream == kTailStream);
  Machine& machine = call.grid().machine();
  if (machine.options.checks())
    machine.sink.not_covered(
        "races between a kernel and the kernels that it launches, and between those");
}

// `kernel<<<...>>>(arguments)` asks for a buffer, stores the arguments there, and launches it.
u64 get_parameter_buffer(const BuiltinCall& call) {
  auto child = runtime_of(call).prepare_launch(call.argument(0), call.extent_argument(1),
                                               call.extent_argument(2), call.argument(3));
  if (child) return call.grid().children().add_buffer(std::move(*child));
  failed_with(call, child.error());
  return 0;
}

u64 launch_buffer(const BuiltinCall& call) {
  std::optional<Child> child = call.grid().children().take_buffer(call.argument(0));
  if (!child || child->program == nullptr)
    return call.grid().children().last_error(call.thread_in_grid());
  // Only whole parameters count, because two small integers side by side can look like a pointer.
  for (const auto [offset, bytes] : child->program->kernel().parameters) {
    u64 word = 0;
    if (bytes == sizeof word)
      std::memcpy(&word, child->arguments.front().bytes.data() + offset, bytes);
    if (!in_window(word, kSharedWindow) && !in_window(word, kLocalWindow)) continue;
    call.report("bad_argument",
                "passes a pointer to shared or local memory to the kernel that it launches, which "
                "cannot reach "
                "that memory. Put the data into global memory.");
  }
  submit_child(call, std::move(*child), call.argument(1));
  return cudaSuccess;
}

u64 copy_later(const BuiltinCall& call) {
  const Child copy{.to = call.argument(0), .from = call.argument(1), .bytes = call.argument(2)};
  if (copy.bytes == 0) return cudaSuccess;
  const AddressSpace& memory = call.grid().machine().memory;
  if (memory.host_range(copy.to, copy.bytes) == nullptr ||
      memory.host_range(copy.from, copy.bytes) == nullptr) {
    call.report("out_of_bounds",
                "gives cudaMemcpyAsync a range that lies in no allocation of global memory. Check "
                "both pointers and the size.");
    return failed_with(call, cudaErrorInvalidValue);
  }
  submit_child(call, copy, call.argument(4));
  return cudaSuccess;
}

u64 create_handle(const BuiltinCall& call) {
  call.write(call.argument(0), kCreatedHandle);
  return cudaSuccess;
}

u64 create_device_event(const BuiltinCall& call) {
  return (call.argument(1) & cudaEventDisableTiming) == 0 ? failed_with(call, cudaErrorInvalidValue)
                                                          : create_handle(call);
}

u64 keep_order(const BuiltinCall& /*call*/) { return cudaSuccess; }

u64 peek_at_error(const BuiltinCall& call) {
  return call.grid().children().last_error(call.thread_in_grid());
}

u64 take_error(const BuiltinCall& call) {
  const u64 error = peek_at_error(call);
  if (error != cudaSuccess) failed_with(call, cudaSuccess);
  return error;
}

template <bool as_name>
u64 describe_error(const BuiltinCall& call) {
  const std::string_view text =
      runtime_of(call).error_text(static_cast<cudaError_t>(call.argument(0)), as_name);
  Child buffer{.arguments = std::vector<CacheLine>(text.size() / sizeof(CacheLine) + 1)};
  std::memcpy(buffer.arguments.data(), text.data(), text.size());
  return call.grid().children().add_buffer(std::move(buffer));
}

template <int value>
u64 answer_with(const BuiltinCall& call) {
  call.write(call.argument(0), value);
  return cudaSuccess;
}

u64 get_attribute(const BuiltinCall& call) {
  if (call.argument(2) != 0) return failed_with(call, cudaErrorInvalidDevice);
  const auto value = runtime_of(call).attribute(static_cast<cudaDeviceAttr>(call.argument(1)));
  if (!value) return failed_with(call, value.error());
  call.write(call.argument(0), *value);
  return cudaSuccess;
}

u64 allocate_from_heap(const BuiltinCall& call) {
  const u64 address = call.grid().machine().heap.allocate(call.argument(1));
  call.write(call.argument(0), address);
  return address == 0 ? failed_with(call, cudaErrorMemoryAllocation) : 0;
}

u64 free_to_heap(const BuiltinCall& call) {
  if (call.argument(0) == 0 || call.grid().machine().heap.release(call.argument(0)))
    return cudaSuccess;
  call.report(
      "use_after_free",
      "frees memory that is already free, or that no kernel allocated. Free each block once.");
  return failed_with(call, cudaErrorInvalidValue);
}

template <u64 (*function)(const BuiltinCall&)>
void for_each_thread(const Op& op, Warp& warp, Mask lanes) {
  for (const int lane : Lanes{lanes}) {
    const BuiltinCall call(op, warp, lane);
    call.give(function(call));
  }
}

constexpr std::pair<std::string_view, Builtin> kDeviceRuntimeFunctions[] = {
    {"GetParameterBufferV2", for_each_thread<get_parameter_buffer>},
    {"LaunchDeviceV2", for_each_thread<launch_buffer>},
    {"MemcpyAsync", for_each_thread<copy_later>},
    {"StreamCreateWithFlags", for_each_thread<create_handle>},
    {"EventCreateWithFlags", for_each_thread<create_device_event>},
    {"StreamWaitEvent", for_each_thread<keep_order>},
    {"EventRecord", for_each_thread<keep_order>},
    {"StreamDestroy", for_each_thread<keep_order>},
    {"EventDestroy", for_each_thread<keep_order>},
    {"PeekAtLastError", for_each_thread<peek_at_error>},
    {"GetLastError", for_each_thread<take_error>},
    {"GetErrorName", for_each_thread<describe_error<true>>},
    {"GetErrorString", for_each_thread<describe_error<false>>},
    {"GetDeviceCount", for_each_thread<answer_with<1>>},
    {"GetDevice", for_each_thread<answer_with<0>>},
    {"DeviceGetAttribute", for_each_thread<get_attribute>},
    {"Malloc", for_each_thread<allocate_from_heap>},
    {"Free", for_each_thread<free_to_heap>}};

}  // namespace

Builtin find_device_runtime_function(std::string_view name) {
  constexpr std::string_view kPrefix = "__cudaCDP2";
  if (!name.starts_with(kPrefix)) return nullptr;
  name.remove_prefix(kPrefix.size());
  for (const auto& [known, builtin] : kDeviceRuntimeFunctions) {
    if (known == name.substr(0, name.find("_ptsz"))) return builtin;
  }
  return nullptr;
}

}  // namespace stages::cpu
