#pragma once

#include <memory>
#include <unordered_set>

#include "stages/runtime/cpu/engine/warp.hpp"
#include "stages/runtime/cpu/observe/command_log.hpp"
#include "stages/runtime/cpu/observe/order.hpp"

namespace stages::cpu {

// Finds the accesses to global memory that nothing orders: within a block, between the blocks of a
// launch, and between launches in different streams. Each word has a cell for its last writer and
// one for its readers. It follows one block at a time.
class GlobalRaces {
 public:
  GlobalRaces(const Sites& sites, const Order& order, CommandLog& log)
      : sites_(sites), order_(order), log_(log) {}

  void start_launch(std::shared_ptr<LaunchRecord> launch) { launch_ = std::move(launch); }
  void start_block(u64 index);
  const LaunchRecord& launch() const { return *launch_; }

  // `offsets` are the lanes' own, within the allocation, which has cells.
  using Offsets = std::array<u64, kWarpSize>;
  void access(const Site& site, const Warp& warp, Mask lanes, const Allocation& allocation,
              const Offsets& offsets);
  // A store is entered only when its value is in memory, where the next store compares its own.
  void stored();

  // Between blocks, order is followed coarsely. A block's accesses before a fence are published by
  // its next atomic or volatile write, and are seen by every block that has made such a read.
  void fence() { fence_time_ = time(); }
  void after_strong_access(const Site& site);
  void arrive_at_grid_barrier();

 private:
  // One lane's access to one word.
  struct Attempt {
    const Site& site;
    const Warp& warp;
    const Allocation& allocation;
    u64 offset;
    Visit visit;
    u32 part;  // of a wide access, in bytes
  };

  u32 time() const { return std::min(order_.now() - block_start_, Visit::kLateTime); }
  bool before_grid_barrier(Visit before) const;
  bool is_ordered(Visit before, Visit now) const;
  bool other_readers_are_ordered(Visit readers) const;
  Visit with_reader(Visit readers, Visit now) const;
  bool stores_what_is_there(const Attempt& attempt) const;
  void compare(const Attempt& attempt, Visit before);
  void compare_lanes(const Site& site, const Warp& warp, Mask lanes, const Allocation& allocation,
                     const Offsets& offsets);
  void report(const Attempt& attempt, Visit before, bool unnamed);
  void report_stream_race(const Attempt& attempt, const LaunchRecord& other, Visit before);

  const Sites& sites_;
  const Order& order_;
  CommandLog& log_;
  std::shared_ptr<LaunchRecord> launch_;
  std::shared_ptr<const LaunchRecord> ordered_launch_;  // the last one that was found to be
  u64 ordered_for_ = 0;                                 // before the launch of this number
  u32 serial_ = 0;                                      // 0 for a block that has none
  Order::Time block_start_ = 0;
  u32 fence_time_ = 0;
  u32 grid_barriers_ = 0;  // that the block has come to
  bool has_acquired_ = false;
  std::vector<std::pair<u64*, Visit>> pending_stores_;
  std::unordered_set<u64> reported_;  // pairs of sites
};

// The finding for a lane's access that races with a command of another stream.
Finding stream_race(const Site& site, const Warp& warp, int lane, const Allocation& allocation,
                    const Conflict& other);

}  // namespace stages::cpu
