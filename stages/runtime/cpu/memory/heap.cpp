#include "stages/runtime/cpu/memory/heap.hpp"

#include <algorithm>
#include <bit>

namespace stages::cpu {
namespace {

// These fit the number of blocks of each size that an H200 could allocate.
constexpr u64 kUsableThousandths = 922;

u64 room_for(u64 bytes) {
  constexpr u64 kLargeStep = 98 << 10;
  if (bytes > 32 << 10) return round_up(bytes, kLargeStep);
  const u64 rounded = std::bit_ceil(std::max<u64>(bytes, 64));
  return rounded <= 512 ? rounded * 4 / 3 : std::max<u64>(rounded, 2048);
}

}  // namespace

void Heap::prepare(AddressSpace& memory) {
  if (prepared_) return;
  prepared_ = true;
  // A GPU also accepts a limit beyond its memory, and gives what it has.
  const u64 bytes = std::min(limit, (memory.capacity() - memory.used()) / 2);
  if (const Allocation* whole = memory.allocate(Memory::Heap, bytes)) free_[whole->address] = bytes;
}

void Heap::reset() {
  prepared_ = false;
  free_.clear();
  taken_.clear();
  room_used_ = 0;
  pieces_.clear();
}

u64 Heap::allocate(u64 bytes) {
  if (bytes > limit) return 0;
  const u64 asked = bytes;
  bytes = round_up(std::max<u64>(bytes, 1), 16) + (options_.checking == Checking::Full ? 16 : 0);
  const std::scoped_lock lock(mutex_);
  const auto gap = std::ranges::find_if(free_, [&](auto entry) { return entry.second >= bytes; });
  if (gap == free_.end() || (room_used_ + room_for(asked)) * 1000 / kUsableThousandths > limit)
    return 0;
  room_used_ += room_for(asked);
  const auto [address, size] = *gap;
  free_.erase(gap);
  if (size > bytes) free_[address + bytes] = size - bytes;
  taken_[address] = {bytes, room_for(asked)};
  if (options_.checks()) {
    pieces_.erase(pieces_.lower_bound(address), pieces_.lower_bound(address + bytes));
    pieces_[address] = {address, asked};
  }
  return address;
}

std::optional<Heap::Piece> Heap::nearest(u64 address) {
  const std::scoped_lock lock(mutex_);
  if (pieces_.empty()) return std::nullopt;
  const auto after = pieces_.upper_bound(address);
  return (after == pieces_.begin() ? after : std::prev(after))->second;
}

bool Heap::release(u64 address) {
  const std::scoped_lock lock(mutex_);
  const auto block = taken_.extract(address);
  if (block.empty()) return false;
  room_used_ -= block.mapped().room;
  if (options_.checks()) pieces_.at(address).freed = true;
  u64 bytes = block.mapped().bytes;
  if (const auto next = free_.extract(address + bytes)) bytes += next.mapped();
  const auto after = free_.lower_bound(address);
  if (after != free_.begin() && std::prev(after)->first + std::prev(after)->second == address) {
    std::prev(after)->second += bytes;
  } else {
    free_[address] = bytes;
  }
  return true;
}

}  // namespace stages::cpu
