#include "stages/runtime/cpu/engine/block.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace stages::cpu {
namespace {

// A block whose warps keep meeting at barriers lets others run after this many rounds of turns.
constexpr int kRoundsInAStep = 256;

}  // namespace

Block::Block(Grid& grid, int worker)
    : grid_(grid),
      program_(grid.launch().program),
      worker_(worker),
      uniforms_(program_.constants),
      spare_frames_(program_.routines.size()) {
  for (const Uniform& uniform : program_.uniforms) write_uniform(uniform);

  const u64 shared_end = program_.dynamic_shared_address + grid.launch().dynamic_shared_bytes;
  const u64 shared_begin = program_.uses_reserved_shared ? 0 : kReservedSharedBytes;
  shared_memory_.resize((shared_end + kSharedStep) / sizeof(CacheLine) + 1);
  shared_ = {shared_begin, shared_end - shared_begin,
             reinterpret_cast<std::byte*>(shared_memory_.data()) + shared_begin};

  const std::span<const ThreadBank> banks = grid.thread_banks();
  warps_.reserve(banks.size());
  for (int index = 0; std::cmp_less(index, banks.size()); ++index) {
    const u32 threads = std::min<u32>(grid.block_threads() - index * kWarpSize, kWarpSize);
    warps_.emplace_back(*this, index, kAllLanes >> (kWarpSize - threads), banks[index],
                        reinterpret_cast<std::byte*>(uniforms_.data()));
  }
  for (const auto& source : grid.observer_sources()) {
    Observer* const observer = source->lend();
    if (observer == nullptr) continue;
    observers_.push_back(observer);
    lenders_.push_back(source.get());
  }
}

Block::~Block() {
  if (running_) finish();
  review_observers(true);
}

void Block::review_observers(bool dismiss_all) {
  const u64 instructions = std::exchange(observed_instructions_, 0);
  for (auto i = std::ssize(observers_); i-- > 0;) {
    if (observers_[i]->goes_on_after(instructions) && !dismiss_all) continue;
    lenders_[i]->take_back(*observers_[i]);
    lenders_.erase(lenders_.begin() + i);
    observers_.erase(observers_.begin() + i);
  }
}

u64 Block::value_of(const Uniform& uniform) const {
  using Kind = Uniform::Kind;
  const Launch& launch = grid_.launch();
  const auto [offset, bytes] = uniform.range;
  switch (uniform.kind) {
    case Kind::Parameter:
    case Kind::SignedParameter: {
      u64 value = 0;
      std::memcpy(&value, &launch.parameters[offset], bytes);
      const u32 unused = 64 - 8 * bytes;
      return uniform.kind == Kind::Parameter ? value : static_cast<s64>(value << unused) >> unused;
    }
    case Kind::BlockIndex:
      return position_[offset];
    case Kind::BlockSize:
      return launch.block[offset];
    case Kind::GridSize:
      return launch.grid[offset];
    case Kind::DynamicSharedAddress:
      return program_.dynamic_shared_address;
    case Kind::DynamicSharedBytes:
      return launch.dynamic_shared_bytes;
    case Kind::TotalSharedBytes:
      return program_.static_shared_bytes + launch.dynamic_shared_bytes;
    case Kind::Multiprocessor:
      return index_ % grid_.machine().card.load()->multiprocessors;
    case Kind::Multiprocessors:
      return grid_.machine().card.load()->multiprocessors;
    case Kind::WorkspaceHigh:
      return launch.cooperative ? kGridWorkspace >> 32 : 0;
    case Kind::WorkspaceLow:
      return launch.cooperative ? static_cast<u32>(kGridWorkspace) : 0;
    case Kind::LaunchNumber:
      return launch.command.number;
  }
  return 0;
}

void Block::write_uniform(const Uniform& uniform) {
  std::byte* const lanes = reinterpret_cast<std::byte*>(uniforms_.data()) + (uniform.slot & ~3U);
  if (uniform.range.bytes == 8) {
    std::fill_n(reinterpret_cast<u64*>(lanes), kWarpSize, value_of(uniform));
  } else {
    std::fill_n(reinterpret_cast<u32*>(lanes), kWarpSize, static_cast<u32>(value_of(uniform)));
  }
}

Frame& Block::take_frame(const Routine& routine) {
  std::vector<Frame*>& spare = spare_frames_[routine.index];
  if (!spare.empty()) {
    Frame& frame = *spare.back();
    spare.pop_back();
    return frame;
  }
  Frame& frame = frames_.emplace_back(&routine);
  frame.registers.resize(routine.register_bytes / sizeof(CacheLine) + 1);
  std::memcpy(frame.registers.data(), &kAllLanes, sizeof kAllLanes);  // kAlwaysTrue
  return frame;
}

void Block::start(u64 index) {
  index_ = index;
  position_ = position_in(grid_.launch().grid, index);
  for (const Uniform& uniform : program_.uniforms) {
    if (uniform.kind == Uniform::Kind::BlockIndex || uniform.kind == Uniform::Kind::Multiprocessor)
      write_uniform(uniform);
  }
  for (Warp& warp : warps_) warp.restart();
  live_warps_ = kAllLanes >> (kWarpSize - warps_.size());
  for (const int number : Lanes{std::exchange(barriers_in_use_, 0)}) barriers_[number] = {};
  order_ = grid_.warp_order(index);
  next_in_order_ = 0;
  running_ = true;
  texts_printed = 0;
  every_op_watched = false;
  for (Observer* observer : observers_) observer->block_started(*this);
}

Progress Block::step() {
  paused_ = false;
  bool polled = false;
  for (int round = 0; round < kRoundsInAStep; ++round) {
    bool moved = next_in_order_ > 0;
    bool spinning = false;
    for (std::size_t i = std::exchange(next_in_order_, 0); i < order_.size(); ++i) {
      Warp& warp = warps_[order_[i]];
      if (!warp.runnable()) continue;
      warp.run();
      moved = true;
      polled |= warp.polled();
      if (!warp.runnable()) {
        after_turn(warp);
      } else if (warp.paused()) {
        continue;
      } else if (grid_.failed()) {
        return finish();
      } else if (warp.polled()) {
        spinning = true;
      } else {  // its turn was long
        next_in_order_ = i + 1;
        return Progress::Yielded;
      }
    }
    if (live_warps_ == 0 || grid_.stopped()) return finish();
    if (!moved) resolve_deadlock();
    paused_ = std::exchange(blocks_should_interleave, false);
    if (paused_) return Progress::Yielded;
    if (spinning) return Progress::Blocked;
  }
  return polled && program_.blocks_communicate ? Progress::Blocked : Progress::Yielded;
}

Progress Block::finish() {
  running_ = false;
  for (Observer* observer : observers_) observer->block_finished(*this);
  return Progress::Done;
}

inline void Block::after_turn(Warp& warp) {
  if (warp.finished()) {
    live_warps_ &= ~(1U << warp.index());  // a barrier does not wait for threads that have exited
    for (const int number : Lanes{barriers_in_use_}) release_if_complete(barriers_[number]);
  } else if (warp.at_barrier() && warp.paths().front().op->is_syncthreads) {
    Barrier& barrier = barriers_[0];
    barriers_in_use_ |= 1;
    barrier.arrived |= 1U << warp.index();
    barrier.waiting |= 1U << warp.index();
    if (barrier.waiting == live_warps_ || barrier.expected != 0) release_if_complete(barrier);
  } else if (warp.at_barrier()) {
    arrive(warp);
  }
}

void Block::arrive(Warp& warp) {
  const Path& first = warp.paths().front();
  const int lane = *Lanes{first.lanes};
  warp.enter(*first.frame);
  const u32 number = warp.at<u32>(first.op->source(0))[lane] % barriers_.size();
  const u32 threads = warp.at<u32>(first.op->source(1))[lane];
  const auto mode = static_cast<BarrierMode>(first.op->immediate);

  Barrier& barrier = barriers_[number];
  barriers_in_use_ |= 1U << number;
  barrier.expected = static_cast<int>(threads / kWarpSize);
  barrier.arrived |= 1U << warp.index();
  if (mode == BarrierMode::Arrive) {
    warp.pass_barrier();
  } else {
    barrier.waiting |= 1U << warp.index();
  }
  if (mode >= BarrierMode::Count) {
    for (const Path& path : warp.paths()) {
      warp.enter(*path.frame);
      barrier.threads += std::popcount(path.lanes);
      barrier.votes += std::popcount(path.lanes & warp.predicate(path.op->source(2)));
    }
  }
  release_if_complete(barrier);
}

void Block::release_if_complete(Barrier& barrier) {
  if (barrier.arrived == 0) return;
  if (barrier.waiting != live_warps_ &&
      (barrier.expected == 0 || std::popcount(barrier.arrived) < barrier.expected)) {
    return;
  }
  for (Observer* observer : observers_) observer->warps_met(*this, barrier.arrived);
  for (const int index : Lanes{barrier.waiting}) {
    if (barrier.threads != 0) deliver_reduction(barrier, warps_[index]);
    warps_[index].pass_barrier();
  }
  barrier = {};
}

void Block::deliver_reduction(const Barrier& barrier, Warp& warp) {
  for (const Path& path : warp.paths()) {
    if (path.op->results == 0) continue;
    warp.enter(*path.frame);
    const Slot result = path.op->slots[0];
    const auto mode = static_cast<BarrierMode>(path.op->immediate);
    if (mode == BarrierMode::Count) {
      for (const int lane : Lanes{path.lanes}) warp.at<u32>(result)[lane] = barrier.votes;
    } else {
      const bool holds = barrier.votes >= (mode == BarrierMode::All ? barrier.threads : 1);
      warp.set_predicate(result, path.lanes, holds ? kAllLanes : 0);
    }
  }
}

void Block::resolve_deadlock() {
  for (Warp& warp : warps_) {
    if (warp.abandon_collectives()) return;
  }
  Warp& warp = *std::ranges::find_if_not(warps_, &Warp::finished);
  const Path& path = warp.paths().front();
  warp.enter(*path.frame);
  throw Fault{cudaErrorLaunchFailure,
              finding_at(*path.op, warp, *Lanes{path.lanes}, "barrier_divergence",
                         "waits at a barrier that the other threads never reach, so a GPU can "
                         "hang. Let every thread reach the same barriers.")};
}

}  // namespace stages::cpu
