#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <shared_mutex>
#include <string>
#include <vector>

#include "stages/runtime/cpu/base/finding.hpp"
#include "stages/runtime/cpu/base/numbers.hpp"
#include "stages/runtime/cpu/base/options.hpp"

namespace stages::cpu {

// Device addresses lie where Linux maps nothing, so host code that follows one faults, as it does
// beside a real GPU. Each window is 4 GiB, and its low 32 bits are the address within the space.
inline constexpr u64 kSharedWindow = 0x1F00'0000'0000;
inline constexpr u64 kLocalWindow = 0x1F01'0000'0000;
inline constexpr u64 kParameterWindow = 0x1F02'0000'0000;
// Two areas within that window: the barrier of a cooperative launch, and the buffers that the
// device's own runtime hands to a kernel.
inline constexpr u64 kGridWorkspace = kParameterWindow + 0x1000'0000;
inline constexpr u64 kDeviceRuntimeBuffers = kParameterWindow + 0x2000'0000;
inline constexpr u64 kFunctionWindow = 0x1F03'0000'0000;
inline constexpr u64 kDeviceAddressesBegin = 0x2000'0000'0000;
inline constexpr u64 kDeviceAddressesEnd = 0x4000'0000'0000;

inline constexpr u64 kPageBytes = 4096;  // the host's

constexpr bool in_window(u64 address, u64 window) { return address >> 32 == window >> 32; }
constexpr bool is_device_address(u64 address) {
  return address >= kDeviceAddressesBegin && address < kDeviceAddressesEnd;
}

enum class Memory { Device, Constant, Array, Heap, Managed, Pinned, Registered };

class Shadow;

struct Allocation {
  Memory kind = Memory::Device;
  u64 address = 0;
  u64 bytes = 0;
  u64 padding_before = 0;  // a GPU does not notice an access here or in `padding_after`
  u64 padding_after = 0;
  std::byte* host = nullptr;  // where the byte at `address` really is
  std::string variable;       // its name, for a __device__, __constant__ or __managed__ one
  unsigned flags = 0;
  bool from_pool = false;          // made by cudaMallocAsync
  bool being_freed = false;        // cudaFreeAsync has been called, but its turn has not come
  HostStack allocator;             // these two only for the checker
  std::shared_ptr<Shadow> shadow;  // see shadow.hpp
  std::shared_ptr<void> storage;

  bool holds(u64 first, u64 count) const {
    return first - address <= bytes && count <= bytes - (first - address);
  }
  std::byte* host_of(u64 inner) const { return host + static_cast<s64>(inner - address); }
  // Whether the program reaches these pages at `address` and the device at `host`. The checker can
  // then protect the program's view without stopping the device.
  bool mapped_twice() const {
    return !is_device_address(address) && address != reinterpret_cast<u64>(host);
  }
  bool host_sees_it() const { return !is_device_address(address); }
  std::string description() const;  // "the 4000-byte allocation at 0x..."
};

// All memory that kernels can reach. Any thread may call it, also while kernels run.
class AddressSpace {
 public:
  // A running kernel may still point into these, so the caller keeps them until it has ended.
  using Released = std::vector<std::shared_ptr<Allocation>>;

  AddressSpace(const Options& options, Sink& sink);

  Allocation* allocate(Memory kind, u64 bytes);  // zeroed; null if there is no room
  Allocation* adopt(void* host, u64 bytes);      // null if part of it is already known
  Released release(const Allocation& allocation);
  // For an idle device. Variables are zeroed, memory from a pool stays, and the rest is released.
  void reset();

  // The allocation whose bytes or padding hold the address.
  const Allocation* find(u64 address) const;
  const Allocation* nearest(u64 address) const;
  // Null unless one allocation holds the whole range.
  std::byte* host_range(u64 address, u64 bytes) const;
  const Allocation* find_freed(u64 address) const;  // among the latest, if checks are on
  void for_each(const std::function<void(const Allocation&)>& visit) const;
  std::vector<const Allocation*> mapped_twice() const;
  // Whether the address was handed out once; freed addresses are not used again for a long time.
  bool was_allocated(u64 address) const;

  u64 reserve_function_address() { return next_function_address_ += 16; }

  // A kernel that runs unchecked may write anywhere. It starts a new epoch, and from then on the
  // allocations of earlier epochs count as written.
  u64 epoch() const { return epoch_; }
  void start_epoch() { ++epoch_; }

  static u64 host_bytes();
  u64 capacity() const;  // the same, or what the chosen card has if that is less
  u64 used() const;

 private:
  bool provide_storage(Allocation& allocation, u64 padded_bytes);
  void remember_freed(const Allocation& allocation, Released& released);
  u64 reserve_device_addresses(u64 bytes);
  bool is_free(u64 first, u64 bytes) const;

  const Options& options_;
  Sink& sink_;
  mutable std::shared_mutex mutex_;
  std::map<u64, std::shared_ptr<Allocation>> allocations_;  // by the start of the padding
  std::vector<const Allocation*> mapped_twice_;
  std::deque<std::shared_ptr<Allocation>> freed_;
  u64 freed_bytes_held_ = 0;
  u64 next_address_ = kDeviceAddressesBegin;
  u64 next_function_address_ = kFunctionWindow;
  u64 used_ = 0;
  std::atomic<u64> epoch_ = 0;
};

}  // namespace stages::cpu
