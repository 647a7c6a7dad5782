#pragma once

#include "stages/runtime/cpu/ir/op.hpp"

namespace stages::cpu {

class Block;

// Follows blocks of one launch, one block at a time, and is called by one thread at a time. A block
// has a list of these. While the list is empty, its warps run a loop that has no hooks in it.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void block_started(const Block& /*block*/) {}
  // Before a watched op. `active` reached it, and `lanes`, which may be none, also pass its guard.
  virtual void step(const Op& /*op*/, const Warp& /*warp*/, Mask /*active*/, Mask /*lanes*/) {}
  // After a store that `step` announced.
  virtual void stored() {}
  // A function of the runtime has given one thread a result at this generic address.
  virtual void result_stored(const Warp& /*warp*/, int /*lane*/, u64 /*address*/, u32 /*bytes*/) {}
  // These lanes met in __syncwarp, a shuffle, a vote, a match or a reduction.
  virtual void lanes_met(const Op& /*op*/, const Warp& /*warp*/, Mask /*lanes*/) {}
  // These warps, one bit each, all arrived at a barrier. Those that wait there have not moved yet.
  virtual void warps_met(const Block& /*block*/, Mask /*warps*/) {}
  // Also for a block that a fault has cut short.
  virtual void block_finished(const Block& /*block*/) {}

  // Called now and then with the number of warp instructions since the last call. If it returns
  // false, the block takes the observer off its list.
  virtual bool goes_on_after(u64 /*instructions*/) { return true; }
};

// Supplies one kind of observer to the blocks of one launch. Observers are large, so they are lent,
// and serve block after block and launch after launch. Any thread may call it.
class ObserverSource {
 public:
  virtual ~ObserverSource() = default;

  virtual Observer* lend() = 0;  // null if it observes no more blocks
  virtual bool observes_more() const { return true; }
  virtual void take_back(Observer& observer) = 0;
  // After the last observer has been taken back, and before the launch counts as finished.
  virtual void launch_finished() {}
};

}  // namespace stages::cpu
