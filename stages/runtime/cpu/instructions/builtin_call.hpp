#pragma once

#include <cstring>
#include "stages/runtime/cpu/engine/block.hpp"

namespace stages::cpu {
// One thread's call of a builtin.
class BuiltinCall {
 public:
  BuiltinCall(const Op& op, Warp& warp, int lane)
      : op_(op), site_(*static_cast<const CallSite*>(op.data)), warp_(warp), lane_(lane) {}

  u64 argument(std::size_t index) const {
    u64 value = 0;
    if (index >= site_.arguments.size()) return value;
    const Range place = site_.arguments[index];
    std::memcpy(&value, local(place), std::min<std::size_t>(place.bytes, sizeof value));
    return value;
  }

  Extent extent_argument(std::size_t index) const {
    Extent extent{};
    if (index < site_.arguments.size() && site_.arguments[index].bytes == sizeof extent)
      std::memcpy(&extent, local(site_.arguments[index]), sizeof extent);
    return extent;
  }

  void give(u64 value) const {
    for (const Range place : site_.results) {
      std::memcpy(local(place), &value, std::min<std::size_t>(place.bytes, sizeof value));
    }
  }

  template <class T>
  T read(u64 address) const {
    const Access access{Access::Kind::Load, Space::Generic, sizeof(T)};
    if (!window_.holds(address, sizeof(T)))
      window_ = find_window(op_, warp_, lane_, access, address);
    T value;
    std::memcpy(&value, window_.host_of(address, lane_), sizeof value);
    return value;
  }

  template <class T>
  void write(u64 address, T value) const {
    const Window window =
        find_window(op_, warp_, lane_, {Access::Kind::Store, Space::Generic, sizeof(T)}, address);
    std::memcpy(window.host_of(address, lane_), &value, sizeof value);
    for (Observer* observer : warp_.block().observers())
      observer->result_stored(warp_, lane_, address, sizeof value);
  }

  Grid& grid() const { return warp_.block().grid(); }
  u64 thread_in_grid() const {
    return warp_.block().index() * grid().block_threads() + warp_.index() * kWarpSize + lane_;
  }

  void report(std::string_view kind, std::string_view what) const {
    warp_.block().grid().warn_once(op_, [&] { return finding_at(op_, warp_, lane_, kind, what); });
  }

  std::string read_string(u64 address, std::size_t most = std::string::npos) const {
    std::string text;
    while (text.size() < most && read<char>(address) != '\0') text += read<char>(address++);
    return text;
  }

 private:
  std::byte* local(Range place) const {
    return warp_.local(lane_) + warp_.frame().local_base + place.offset;
  }

  const Op& op_;
  const CallSite& site_;
  Warp& warp_;
  int lane_;
  mutable Window window_;
};

}  // namespace stages::cpu
