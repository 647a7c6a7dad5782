#pragma once

#include <map>
#include <mutex>

#include "stages/runtime/cpu/cudart/call.hpp"
#include "stages/runtime/cpu/cudart/capture.hpp"
#include "stages/runtime/cpu/cudart/handles.hpp"
#include "stages/runtime/cpu/cudart/host_watch.hpp"
#include "stages/runtime/cpu/cudart/registry.hpp"
#include "stages/runtime/cpu/device/device.hpp"
#include "stages/runtime/cpu/journal/journal.hpp"
#include "stages/runtime/cpu/journal/settings.hpp"
#include "stages/runtime/cpu/scheduler/scheduler.hpp"

namespace stages::cpu {

inline Extent extent_of(dim3 size) { return {size.x, size.y, size.z}; }

inline dim3 dim3_of(Extent size) { return {size[0], size[1], size[2]}; }

struct StreamObject {
  Stream order;
  int priority = 0;
  std::map<cudaStreamAttrID, cudaStreamAttrValue> attributes;
  u64 submitted = 0;
  Ticket milestone;  // an earlier command, for which the host waits when it is too far ahead
};

struct Event {
  unsigned flags = 0;
  Ticket recorded;
  // If it was last recorded during a capture: that capture's id, and the nodes before the event.
  unsigned long long capture = 0;
  NodeHandles captured_nodes;
};

struct Array {
  cudaChannelFormatDesc format{};
  cudaExtent extent{};  // in elements, with 0 for a dimension that it lacks
  unsigned flags = 0;
  u64 address = 0;

  u64 pitch() const { return extent.width * texel_bytes(format); }
  u64 rows() const { return std::max<u64>(extent.height, 1); }
  u64 slices() const { return std::max<u64>(extent.depth, 1); }
};

struct Pool {
  std::map<cudaMemPoolAttr, u64> attributes;
};

// All state of the runtime API. Only the thread that holds `mutex` touches it, except for the
// members from `device` to `host_watch`, which any thread may use.
struct Context {
  Context();

  std::mutex mutex;
  Registry registry;
  Device device;
  Machine& machine = device.machine();
  Scheduler scheduler;
  HostWatch host_watch{device, scheduler};
  StreamObject legacy_stream{{1, Stream::Kind::Legacy, "the default stream"}};
  u64 last_stream_id = 1;
  int created_streams = 0;
  Handles<cudaStream_t, StreamObject> streams{"stream"};
  Handles<cudaEvent_t, Event> events{"event"};
  Handles<cudaArray_t, Array> arrays{"array"};
  Handles<cudaMemPool_t, Pool> pools{"memory pool"};
  GraphTable graphs;
  Captures captures;
  std::shared_ptr<Textures> textures = std::make_shared<Textures>();  // launches share it
  std::map<cudaLimit, std::size_t> limits;
  unsigned device_flags = 0;
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;
  // A kernel's fault stops later commands at once. The host learns of it when it synchronises, or
  // a little later.
  cudaError_t sticky_error = cudaSuccess;

  StreamObject& stream(cudaStream_t handle);
  // The current call, as the origin of this work.
  Command origin_of(const Work& work) const;
  // If the stream is being captured, the work becomes a node and the result is null. `awaited` says
  // that the caller will wait for the command at once.
  Ticket submit(cudaStream_t handle, Work work, bool awaited = false);
  // Gives the command to the scheduler. It also follows `event`.
  Ticket enqueue(cudaStream_t handle, Work work, Command origin, const Ticket& event = {},
                 bool awaited = false);
  // Returns false, and does nothing, if the stream is not being captured.
  bool capture(cudaStream_t handle, const std::function<Action()>& make);
  void require_no_old_fault();

  // These release the mutex meanwhile, so a reference to a stream or an event is invalid
  // afterwards.
  void wait(const Tickets& commands);  // the program cannot rely on this wait
  // These two also show what the kernels printed, and throw if one of them failed.
  void synchronise(const Tickets& commands);
  void synchronise_all();

  const Image& load(Module& module);
  Kernel& kernel(const void* function);  // decoded
  const Allocation& variable(const void* symbol);
  // The name of the __device__ or __constant__ variable whose stand-in on the host this is.
  std::optional<std::string> variable_at(u64 address) const;

 private:
  void without_lock(const std::function<void()>& action);
  void after_synchronising();
};

Context& context();

// As cudaLaunchHostFunc calls it.
inline HostFunction host_function(cudaHostNodeParams given) {
  require(given.fn != nullptr);
  return {[=](cudaError_t status) {
    if (status == cudaSuccess) given.fn(given.userData);
  }};
}

}  // namespace stages::cpu
