#pragma once

#include <memory>
#include <span>
#include <vector>

#include "stages/runtime/cpu/base/finding.hpp"
#include "stages/runtime/cpu/ir/program.hpp"

namespace stages::cpu {

class Block;

inline constexpr u32 kLargestStack = 512 << 10;  // a GPU's limit on one thread's local memory

// One call of a function, by lanes that made it together.
struct Frame {
  const Routine* routine = nullptr;
  Frame* caller = nullptr;
  const Op* call = nullptr;  // in the caller
  Mask lanes = 0;            // those that have not returned
  int depth = 0;
  u32 local_base = 0;
  u32 stack_bytes = 0;  // that a GPU would be using for this call and those around it
  bool recursive = false;
  std::vector<CacheLine> registers;

  u32 local_end() const { return local_base + routine->local_bytes; }
};

// Lanes that are at the same op of the same frame.
struct Path {
  enum class State : u8 { Ready, Yielded, AtCollective, AtBarrier };
  Frame* frame;
  const Op* op;
  Mask lanes;
  State state;
};

// The values of Bank::Thread for one warp.
struct alignas(64) ThreadBank {
  std::array<std::array<u32, kWarpSize>, 3> position;
  std::array<u32, kWarpSize> warp_index;
};

// What the lanes of a collective show each other. Lanes that take no part show 0.
struct Exchange {
  std::array<u64, kWarpSize> values;
  Mask present;
};

// 32 threads. Of its paths, the one in the deepest call and at the earliest op runs, until it has
// caught up with another. Ops are laid out so that this makes diverged lanes meet again.
class Warp {
 public:
  Warp(Block& block, int index, Mask threads, const ThreadBank& thread_bank, std::byte* uniforms);

  void restart();
  // Until every lane has exited, waits for another warp, or has had its turn.
  void run();
  // For compiled code, which keeps its own place and hands over single ops. The frame must have
  // been prepared and entered. A call runs to its end. The result is the lanes that have not
  // exited.
  void prepare(Frame& frame);
  Mask run_one(const Op& op, Mask lanes);
  bool finished() const { return alive_ == 0; }
  bool runnable() const { return runnable_; }

  Block& block() const { return block_; }
  int index() const { return index_; }
  Mask threads() const { return threads_; }  // the lanes that the block has at all
  Mask alive() const { return alive_; }
  Mask active() const { return active_; }
  Extent thread(int lane) const;
  Frame& frame() const { return *frame_; }
  std::span<const Path> paths() const { return {paths_.data(), path_count_}; }

  template <class T>
  T* at(Slot slot) const {
    return reinterpret_cast<T*>(banks_[slot & 3] + slot);
  }
  Mask& predicate(Slot slot) const { return *at<Mask>(slot); }
  void set_predicate(Slot slot, Mask lanes, Mask value) const {
    predicate(slot) = (predicate(slot) & ~lanes) | (value & lanes);
  }
  std::byte* local(int lane) { return local_.data() + static_cast<std::size_t>(lane) * stride_; }
  u32 local_stride() const { return stride_; }

  // These move `lanes` off the running path.
  const Op* branch(const Op& op, Mask lanes) {
    if (lanes != active_ || (op.immediate <= 0 && turn_ <= 0)) return diverge(op, lanes);
    turn_ -= op.immediate <= 0 ? 1 : 0;
    return &op + op.immediate;
  }
  void call(const Op& op, const Routine& callee, Mask lanes);
  void leave_function(Mask lanes);
  void exit(Mask lanes);
  void wait(const Op& op, Mask lanes, Path::State state) {
    if (lanes != alive_) return divert({frame_, &op, lanes, state});
    paths_[0] = {frame_, &op, lanes, state};
    path_count_ = 1;
    active_ = 0;
    stop_ = nullptr;
    converged_ = state == Path::State::AtBarrier;
  }

  // An op that could be part of a busy wait shortens the lanes' turn.
  void poll(int impatience = 1) {
    turn_ -= impatience * kPollCost;
    turn_ = std::max(turn_, -1);
    polled_ = true;
  }
  bool polled() const { return polled_; }

  // Ends the turn after this op, so that the other warps, and if asked other blocks too,
  // come as far before this one goes on. It costs time, so only a warp's first few calls count.
  void pause(bool for_other_blocks);
  bool paused() const { return paused_; }

  // A collective's first source is its member mask, and its second, if any, what the lanes show.
  // `inner` finishes it once the members have met.
  const Op* meet(const Op& op, Mask lanes);
  const Exchange& exchange() const { return exchange_; }
  // Lets waiting lanes go on without the members that they wait for. False if none wait.
  bool abandon_collectives();

  bool at_barrier() const { return !runnable_ && !finished() && at_collective_ == 0; }
  void enter(Frame& frame);  // makes `at` read that frame
  void pass_barrier() {
    for (Path& path : std::span(paths_.data(), path_count_)) {
      path.state = Path::State::Ready;
      ++path.op;
    }
    runnable_ = true;
  }

 private:
  static constexpr int kTurnLength = 1 << 20;  // in backward branches
  static constexpr int kMostPauses = 8;
  static constexpr int kPollCost = kTurnLength / 128;

  Mask passing_guard(const Op& op) const;
  const Op* execute(const Op* op);
  const Op* execute_observed(const Op* op);
  const Op* start();
  const Op* run_alone(const Op* op);
  const Op* select_path();
  void end_turn();
  const Op* diverge(const Op& op, Mask lanes);
  void divert(Path path);
  void add_path(Path path);
  void drop_lanes(Frame& frame, Mask lanes);
  void reserve_local(u32 bytes);
  void show(const Op& op, Mask lanes);
  void settle_collectives();
  void finish_collectives(Mask lanes);

  std::array<std::byte*, 3> banks_{};  // each lowered by its number, which a Slot adds back
  Mask active_ = 0;
  int turn_ = 0;
  const Op* stop_ = nullptr;  // the running path pauses on reaching this op
  Frame* frame_ = nullptr;
  Block& block_;
  int index_;
  Mask threads_;
  Mask alive_ = 0;
  Mask at_collective_ = 0;
  bool started_ = false;
  bool converged_ = false;  // every lane stopped at one barrier, as is usual, and worth a short cut
  bool runnable_ = false;
  bool polled_ = false;
  bool paused_ = false;
  int pauses_left_ = 0;
  u32 stride_ = 0;
  std::vector<std::byte> local_;
  std::size_t path_count_ = 0;
  std::array<Path, kWarpSize> paths_;
  Exchange exchange_;
};

}  // namespace stages::cpu
