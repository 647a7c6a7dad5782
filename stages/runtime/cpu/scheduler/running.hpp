#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "stages/runtime/cpu/scheduler/graph.hpp"

namespace stages::cpu {

// A command whose predecessors have all ended. Threads take turns on it until it ends too.
//
// A launch has one slot for each thread that may work on it at the same time. A slot is the
// engine's worker number: the blocks that a turn leaves suspended belong to the slot, and any
// thread may continue them. Every other command has one slot, and needs one turn.
struct Running {
  enum class Slot : u8 { Empty, Taken, Suspended };

  Running(Ticket ready, int workers, u64 now);

  // Makes the command go on with the next of its descendants.
  void descend(int workers, u64 now);

  bool is_launch() const { return std::holds_alternative<KernelLaunch>(node->work); }
  bool has(Slot state) const;
  // The slot on which a thread can take a turn now, if there is one.
  std::optional<int> free_slot() const;
  bool ended() const;  // to be asked after a turn

  Ticket node;
  std::vector<Slot> slots;
  std::unique_ptr<Grid> grid;  // once a launch has started
  std::vector<Work>
      descendants;     // that kernels have launched as part of the command; the next is last
  u64 first_turn = 0;  // 0 until then
  u64 waiting_since;   // both count the scheduler's turns
  int last_slot = -1;
};

}  // namespace stages::cpu
