#pragma once

#include <list>
#include <thread>
#include "stages/runtime/cpu/cudart/recorded_graph.hpp"

namespace stages::cpu {

// From cudaStreamBeginCapture to its end, the commands of some streams become nodes of a graph.
struct Capture {
  unsigned long long id = 0;
  cudaGraph_t graph = nullptr;
  bool owns_graph = true;
  cudaStreamCaptureMode mode{};
  std::thread::id thread;
  u64 first_stream = 0;
  std::map<u64, NodeHandles> tails;  // by stream: what its next node will depend on
  bool has_blocking_stream = false;
  bool invalidated = false;

  void join(const Stream& stream, const NodeHandles& nodes);
  void require_valid() const;
  // Fails the call, and with it the capture.
  [[noreturn]] void forbid(cudaError_t error, std::string reason);
};

// The captures that are under way, and CUDA's rules for what may be done meanwhile.
class Captures {
 public:
  Capture& begin(const Stream& stream, cudaGraph_t graph, cudaStreamCaptureMode mode);
  Capture end(const Capture& capture);

  Capture* of(const Stream& stream);        // or null
  Capture* with_id(unsigned long long id);  // or null
  // One that the stream would have to wait for, as the legacy stream does; or null.
  Capture* blocking(const Stream& stream);

  // Each of these throws Failure if the call is not allowed now.
  void allow_use_of(const Stream& stream);
  void allow_wait_for(const Stream& stream);
  void allow_wait_for_all();
  void allow_unsafe_call();  // one that a graph cannot repeat, such as cudaMalloc

  static cudaStreamCaptureMode& mode_of_thread();

 private:
  std::list<Capture> active_;
  unsigned long long last_id_ = 0;
};

}  // namespace stages::cpu
