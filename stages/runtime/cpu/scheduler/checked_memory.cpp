#include "stages/runtime/cpu/scheduler/checked_memory.hpp"
#include <fmt/format.h>
#include "stages/runtime/cpu/memory/shadow.hpp"

namespace stages::cpu {

namespace {

// It stops at a size that no allocation has.
u64 span_of(const Region& region) {
  const f64 estimate = f64(region.lines - 1) * f64(region.pitch) + f64(region.width);
  return estimate > 0x1p60 ? 1ULL << 60 : (region.lines - 1) * region.pitch + region.width;
}

}  // namespace

Finding CheckedMemory::finding(std::string_view kind, const Region& region, bool writes,
                               std::string_view rest, const Allocation* concerned) const {
  return {.kind = std::string(kind),
          .message = fmt::format("{} {} its argument {}{}", command_.name,
                                 writes ? "writes" : "reads", region.name, rest),
          .caller = command_.caller,
          .allocator = concerned != nullptr ? concerned->allocator : HostStack()};
}

void CheckedMemory::report_survivable(Finding found) const {
  found.severity = device_.machine().options.checking == Checking::Full ? "error" : "warning";
  device_.machine().sink.report(found);
}

const Allocation& CheckedMemory::holder_of(const Region& region, bool writes) const {
  const AddressSpace& memory = device_.machine().memory;
  if (const Allocation* found = memory.find(region.address)) return *found;
  const auto fault = [&](std::string_view kind, std::string_view rest,
                         const Allocation* concerned = nullptr) {
    return Fault{cudaErrorIllegalAddress, finding(kind, region, writes, rest, concerned)};
  };
  if (region.address < 1 << 24)
    throw fault("out_of_bounds", " through a null pointer. Check that the allocation succeeded.");
  if (const Allocation* freed = memory.find_freed(region.address);
      freed != nullptr || memory.was_allocated(region.address))
    throw fault("use_after_free", " in memory that has been freed. Free it after its last use.",
                freed);
  if (is_device_address(region.address))
    throw fault("out_of_bounds",
                ", which points outside every allocation. Check the pointer and its offset.");
  throw fault("host_pointer",
              ", which is host memory. Allocate it with cudaMalloc, and copy with cudaMemcpy.");
}

void CheckedMemory::check_written(const Region& region, const Allocation& allocation) const {
  if (region.used_in_part || !allocation.shadow || !allocation.variable.empty()) return;
  const u8* const marks = allocation.shadow->marks(device_.machine().memory.epoch());
  for (u64 line = 0; marks != nullptr && line < region.lines; ++line) {
    const u64 first = region.address - allocation.address + line * region.pitch;
    for (u64 at = first; at < first + region.width; at += region.alignment) {
      if (Shadow::is_marked(marks, at)) continue;
      Finding found = finding(
          "uninitialized_read", region, false,
          fmt::format(" at offset {} of {}, which nothing has written. cudaMalloc does not clear "
                      "memory; fill it first, or check the sizes in the call.",
                      at, allocation.description()),
          &allocation);
      found.severity = "warning";
      return device_.machine().sink.report(found);
    }
  }
}

std::byte* CheckedMemory::use(const Region& region, bool writes) {
  if (region.width == 0 || region.lines == 0) return nullptr;
  const Allocation& allocation = holder_of(region, writes);
  if (region.address % region.alignment != 0) {
    throw Fault{
        cudaErrorMisalignedAddress,
        finding(
            "misaligned", region, writes,
            fmt::format(
                " at {:#x}, which is not a multiple of {}. Check the pointer's cast and offset.",
                region.address, region.alignment),
            &allocation)};
  }
  const u64 bytes = span_of(region);
  if (!allocation.holds(region.address, bytes)) {
    const u64 offset = region.address - allocation.address;
    const Finding overrun = finding(
        "out_of_bounds", region, writes,
        fmt::format(
            ", which takes {} bytes from offset {} of {}. Check the sizes and strides in the "
            "call against the allocation's size.",
            bytes, static_cast<s64>(offset), allocation.description()),
        &allocation);
    if (static_cast<s64>(offset + bytes) >
        static_cast<s64>(allocation.bytes + allocation.padding_after))
      throw Fault{cudaErrorIllegalAddress, overrun};
    report_survivable(overrun);
  } else if (device_.machine().options.checks()) {
    if (!writes) check_written(region, allocation);
    const bool has_gaps = region.lines > 1 && region.pitch != region.width;
    for (u64 line = 0; line < (has_gaps ? region.lines : 1); ++line) {
      const u64 first = region.address + line * region.pitch;
      const u64 count = has_gaps ? region.width : bytes;
      writes ? device_.note_fill(command_, first, count)
             : device_.note_read(command_, first, count);
    }
  }
  return allocation.host_of(region.address);
}

}  // namespace stages::cpu
