#pragma once

#include <map>
#include <vector>
#include "stages/runtime/cpu/engine/window.hpp"
#include "stages/runtime/cpu/native/interface.hpp"

namespace stages::cpu {

// One worker's share of the sums that atomics add to small arrays of counters. Compiled code adds
// to a private array without any lock, and the totals reach the real one at the end of each turn.
// So the workers do not fight over a cache line.
class DeferredCounts {
 public:
  // Stands in for the window. Empty if that is too large.
  KnownRange range_for(const Window& window);
  bool covers(u64 address) const;
  bool empty() const { return arrays_.empty(); }
  void deliver();
  void clear() { arrays_.clear(); }

 private:
  struct Counts {
    Window real;
    std::vector<u32> sums;
  };
  std::map<u64, Counts> arrays_;  // by address
};

}  // namespace stages::cpu
