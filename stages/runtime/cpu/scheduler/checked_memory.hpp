#pragma once

#include "stages/runtime/cpu/device/device.hpp"

namespace stages::cpu {

// Lines of bytes that are evenly spaced, such as the columns of a matrix.
struct Region {
  std::string_view name;  // of the routine's parameter
  u64 address = 0;
  u64 width = 0;
  u64 lines = 1;
  u64 pitch = 0;
  u64 alignment = 1;
  bool used_in_part = false;  // as a triangle or a band is, so the rest may be unwritten
};

// Gives a library's routine the program's memory, and checks each use as a kernel's access is
// checked. Both functions return where the region really is, and throw Fault.
class CheckedMemory {
 public:
  CheckedMemory(const Command& command, Device& device) : command_(command), device_(device) {}

  const std::byte* read(const Region& region) { return use(region, false); }
  std::byte* write(const Region& region) { return use(region, true); }

  int workers() const { return device_.machine().options.workers; }

 private:
  std::byte* use(const Region& region, bool writes);
  const Allocation& holder_of(const Region& region, bool writes) const;
  void check_written(const Region& region, const Allocation& allocation) const;
  Finding finding(std::string_view kind, const Region& region, bool writes, std::string_view rest,
                  const Allocation* concerned = nullptr) const;
  void report_survivable(Finding found) const;

  const Command& command_;
  Device& device_;
};

}  // namespace stages::cpu
