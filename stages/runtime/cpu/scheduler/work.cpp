#include "stages/runtime/cpu/scheduler/work.hpp"

#include <fmt/format.h>

#include <cstring>
#include "stages/runtime/cpu/base/floats.hpp"

namespace stages::cpu {
namespace {

// Where a box really is. Its allocation existed at the call, but a cudaFreeAsync in another stream
// may have freed it since then. That is reported, and the result is null.
std::byte* first_byte(Corner corner, cudaExtent size, const Command& command, Machine& machine) {
  if (std::byte* known = machine.memory.host_range(corner.address, corner.span(size))) return known;
  const bool pageable = !is_device_address(corner.address);
  if (pageable) return static_cast<std::byte*>(pointer_to(corner.address));
  machine.sink.report({.kind = "use_after_free",
                       .message = fmt::format(
                           "The memory that this {} uses was freed before its turn came in {}. "
                           "Call cudaFreeAsync in the same stream, or wait for the stream first.",
                           command.name, command.stream),
                       .caller = command.caller});
  return nullptr;
}

}  // namespace

void perform(const Copy& copy, const Command& command, Device& device) {
  const u64 width = copy.size.width;
  const bool staged = !copy.staged.empty();
  std::byte* const to = first_byte(copy.to, copy.size, command, device.machine());
  const std::byte* const from =
      staged ? copy.staged.data() : first_byte(copy.from, copy.size, command, device.machine());
  if (to == nullptr || from == nullptr) return;
  const Corner target{0, copy.to.pitch, copy.to.slice_pitch};
  const Corner source = staged ? Corner{0, width, width * copy.size.height}
                               : Corner{0, copy.from.pitch, copy.from.slice_pitch};
  for_each_row(copy.size, [&](u64 y, u64 z) {
    device.note_copy(command, copy.to.row(y, z), copy.from.row(y, z), width);
    std::memmove(to + target.row(y, z), from + source.row(y, z), width);
  });
}

void perform(const Memset& memset, const Command& command, Device& device) {
  std::byte* const to = first_byte(memset.to, memset.size, command, device.machine());
  if (to == nullptr) return;
  for_each_row(memset.size, [&](u64 y, u64 z) {
    device.note_fill(command, memset.to.row(y, z), memset.size.width);
    std::byte* const row = to + (memset.to.row(y, z) - memset.to.address);
    if (memset.value_bytes == 1)
      return void(std::memset(row, static_cast<u8>(memset.value), memset.size.width));
    for (u64 x = 0; x < memset.size.width; x += memset.value_bytes)
      std::memcpy(row + x, &memset.value, memset.value_bytes);
  });
}

cudaError_t perform(const LibraryCall& call, const Command& command, Device& device) try {
  const DefaultFloatingPoint floating_point;
  CheckedMemory memory(command, device);
  call.run(memory);
  return cudaSuccess;
} catch (const Fault& fault) {
  device.machine().sink.report(fault.finding);
  return fault.error;
}

Work work_of(Child child, std::shared_ptr<const Textures> textures) {
  if (child.program == nullptr) return Copy{{child.to}, {child.from}, {child.bytes, 1, 1}};
  return KernelLaunch{child.program,
                      child.grid,
                      child.block,
                      child.dynamic_shared_bytes,
                      std::move(child.arguments),
                      std::move(textures),
                      std::move(child.shape),
                      child.watched};
}

}  // namespace stages::cpu
