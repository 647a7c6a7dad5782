#pragma once

#include <fmt/format.h>

#include <deque>
#include <memory>
#include <vector>

#include "stages/runtime/cpu/engine/fault.hpp"
#include "stages/runtime/cpu/engine/grid.hpp"
#include "stages/runtime/cpu/engine/observer.hpp"
#include "stages/runtime/cpu/engine/warp.hpp"
#include "stages/runtime/cpu/engine/window.hpp"

namespace stages::cpu {

// A barrier op's sources are its number, its thread count (0 for all) and a predicate.
enum class BarrierMode { Sync, Arrive, Count, All, Any };

// A block that is resident: its shared memory, its warps and its barriers. When it has ended, the
// same object runs another block of the launch.
class Block {
 public:
  static constexpr u32 kSharedStep = 128;  // as measured on an H100
  static constexpr u64 kInstructionsBetweenReviews = 1 << 14;

  Block(Grid& grid, int worker);
  ~Block();
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  void start(u64 index);
  // Gives the warps turns until the block ends, or has a reason to let other blocks run.
  Progress step();
  bool paused() const { return paused_; }  // the last step ended because of Warp::pause

  Grid& grid() const { return grid_; }
  const Program& program() const { return program_; }
  std::span<Observer* const> observers() const { return observers_; }
  int worker() const { return worker_; }
  u64 index() const { return index_; }
  Extent position() const { return position_; }
  std::span<const Warp> warps() const { return warps_; }
  Warp& warp(std::size_t index) { return warps_[index]; }
  const Window& shared() const { return shared_; }

  // The warps tell how many instructions they have run under observation.
  void count_observed(u64 instructions) {
    observed_instructions_ += instructions;
    if (observed_instructions_ >= kInstructionsBetweenReviews) review_observers(false);
  }

  Frame& take_frame(const Routine& routine);
  void return_frame(Frame& frame) { spare_frames_[frame.routine->index].push_back(&frame); }

  std::array<Window, kWindowCount> windows;  // by Op::site: the last that an access went to
  std::vector<std::vector<std::byte>> spare_stacks;
  u64 texts_printed = 0;
  mutable bool every_op_watched = false;  // an observer may set this, for the rest of the block
  bool blocks_should_interleave = false;  // set by Warp::pause

 private:
  struct Barrier {
    Mask arrived = 0;  // one bit for each warp
    Mask waiting = 0;
    int expected = 0;  // warps; 0 for all
    u32 threads = 0;   // these two are for a reduction
    u32 votes = 0;
  };

  u64 value_of(const Uniform& uniform) const;
  void write_uniform(const Uniform& uniform);
  void review_observers(bool dismiss_all);
  Progress finish();
  void after_turn(Warp& warp);
  void arrive(Warp& warp);
  void release_if_complete(Barrier& barrier);
  void deliver_reduction(const Barrier& barrier, Warp& warp);
  void resolve_deadlock();

  Grid& grid_;
  const Program& program_;
  int worker_;
  std::vector<Observer*> observers_;
  std::vector<ObserverSource*> lenders_;  // of each observer
  u64 observed_instructions_ = 0;
  bool running_ = false;
  bool paused_ = false;
  std::span<const u8> order_;  // in which the warps take turns
  std::size_t next_in_order_ = 0;
  u64 index_ = 0;
  Extent position_{};
  std::vector<CacheLine> uniforms_;
  std::vector<CacheLine> shared_memory_;
  Window shared_;
  std::vector<Warp> warps_;
  Mask live_warps_ = 0;
  std::array<Barrier, 16> barriers_;
  Mask barriers_in_use_ = 0;
  std::deque<Frame> frames_;
  std::vector<std::vector<Frame*>> spare_frames_;  // by routine
};

}  // namespace stages::cpu
