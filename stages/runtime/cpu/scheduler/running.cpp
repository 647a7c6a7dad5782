#include "stages/runtime/cpu/scheduler/running.hpp"

#include <algorithm>

namespace stages::cpu {
namespace {

std::size_t slots_for(const Work& work, int workers) {
  const auto* launch = std::get_if<KernelLaunch>(&work);
  if (launch == nullptr) return 1;
  return std::min<u64>(workers, u64{launch->grid[0]} * launch->grid[1] * launch->grid[2]);
}

}  // namespace

Running::Running(Ticket ready, int workers, u64 now)
    : node(std::move(ready)), slots(slots_for(node->work, workers)), waiting_since(now) {}

void Running::descend(int workers, u64 now) {
  node->work = std::move(descendants.back());
  descendants.pop_back();
  Running next(node, workers, now);
  next.descendants = std::move(descendants);
  *this = std::move(next);
}

bool Running::has(Slot state) const { return std::ranges::contains(slots, state); }

std::optional<int> Running::free_slot() const {
  if (first_turn == 0) return 0;
  if (!grid) return std::nullopt;
  // The search starts after the slot of the last turn, so that a blocked slot never starves the
  // slot that it waits for.
  const int count = static_cast<int>(slots.size());
  for (int step = 1; step <= count; ++step) {
    const int slot = (last_slot + step) % count;
    if (slots[slot] == Slot::Suspended) return slot;
    if (slots[slot] == Slot::Empty && grid->has_blocks_to_start()) return slot;
  }
  return std::nullopt;
}

bool Running::ended() const {
  return !has(Slot::Taken) && !has(Slot::Suspended) && !(grid && grid->has_blocks_to_start());
}

}  // namespace stages::cpu
