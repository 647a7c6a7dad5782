#pragma once

#include <driver_types.h>
#include <expected>
#include <map>
#include <mutex>
#include "stages/runtime/cpu/base/finding.hpp"
#include "stages/runtime/cpu/engine/window.hpp"
#include "stages/runtime/cpu/ir/program.hpp"

namespace stages::cpu {

// A launch that a kernel has asked for, or else a copy.
struct Child {
  const Program* program = nullptr;  // null for a copy
  Extent grid{};
  Extent block{};
  u32 dynamic_shared_bytes = 0;
  std::vector<CacheLine> arguments;
  std::string shape;  // see Launch
  bool watched = true;
  u64 to = 0;
  u64 from = 0;
  u64 bytes = 0;
};

// What the runtime API in a kernel needs from the one on the host. Any thread may call it.
class DeviceRuntime {
 public:
  virtual ~DeviceRuntime() = default;
  // The result has room for the arguments. `kernel` is an address that device code has taken.
  virtual std::expected<Child, cudaError_t> prepare_launch(u64 kernel, Extent grid, Extent block,
                                                           u32 shared_bytes) = 0;
  virtual std::expected<int, cudaError_t> attribute(cudaDeviceAttr attribute) = 0;
  virtual const char* error_text(cudaError_t error, bool as_name) = 0;
};

// What the threads of one launch have asked the device's runtime for. Any thread may call it.
//
// The children run after the launch, one at a time, each followed by its own children. That is one
// of the orders that CUDA allows, whatever streams and events they use.
class Children {
 public:
  // Returns the address at which the kernel can use `Child::arguments`.
  u64 add_buffer(Child child);
  Window buffer_at(u64 address);  // empty if there is none
  std::optional<Child> take_buffer(u64 address);

  void submit(Child child, bool in_tail);
  std::vector<Child> take_all();  // in the order in which they are to run

  // Each thread has its own, by its number in the grid.
  void set_last_error(u64 thread, cudaError_t error);
  cudaError_t last_error(u64 thread);

 private:
  std::mutex mutex_;
  u64 next_address_ = 0;
  std::map<u64, Child> buffers_;
  std::vector<Child> submitted_;
  std::vector<Child> tail_;
  std::map<u64, cudaError_t> last_errors_;
};

}  // namespace stages::cpu
