#include "stages/runtime/cpu/engine/warp.hpp"

#include <cstring>

#include "stages/runtime/cpu/engine/block.hpp"
#include "stages/runtime/cpu/engine/grid.hpp"

namespace stages::cpu {
namespace {

using State = Path::State;

void copy_between_frames(Warp& warp, Mask lanes, u32 from_base, std::span<const Range> from,
                         u32 to_base, std::span<const Range> to) {
  for (std::size_t i = 0; i < std::min(from.size(), to.size()); ++i) {
    const u32 bytes = std::min(from[i].bytes, to[i].bytes);
    for (const int lane : Lanes{lanes}) {
      std::byte* const local = warp.local(lane);
      std::memcpy(local + to_base + to[i].offset, local + from_base + from[i].offset, bytes);
    }
  }
}

}  // namespace

Warp::Warp(Block& block, int index, Mask threads, const ThreadBank& thread_bank,
           std::byte* uniforms)
    : block_(block), index_(index), threads_(threads) {
  auto* const thread_bytes = reinterpret_cast<std::byte*>(const_cast<ThreadBank*>(&thread_bank));
  banks_ = {nullptr, uniforms - 1, thread_bytes - 2};
}

Extent Warp::thread(int lane) const {
  const auto& position = at<ThreadBank>(slot_in(Bank::Thread, 0))->position;
  return {position[0][lane], position[1][lane], position[2][lane]};
}

void Warp::restart() {
  alive_ = threads_;
  started_ = converged_ = false;
  path_count_ = 0;
  pauses_left_ = kMostPauses;
  runnable_ = true;
}

void Warp::enter(Frame& frame) {
  frame_ = &frame;
  banks_[0] = frame.registers.data()->bytes.data();
}

inline Mask Warp::passing_guard(const Op& op) const {
  return active_ & (*reinterpret_cast<const Mask*>(banks_[0] + op.guard) ^ op.guard_flip);
}

inline const Op* Warp::execute(const Op* op) {
  while (op < stop_) {
    const Mask lanes = passing_guard(*op);
    op = lanes != 0 ? op->run(*op, *this, lanes) : op + 1;
  }
  return op;
}

const Op* Warp::execute_observed(const Op* op) {
  const std::span<Observer* const> observers = block_.observers();
  u64 instructions = 0;
  while (op < stop_) {
    const Op& current = *op;
    const Mask lanes = passing_guard(current);
    if (!current.watched && !block_.every_op_watched) {
      op = lanes != 0 ? current.run(current, *this, lanes) : op + 1;
    } else if (instructions < Block::kInstructionsBetweenReviews) {
      for (Observer* observer : observers) observer->step(current, *this, active_, lanes);
      op = lanes != 0 ? current.run(current, *this, lanes) : op + 1;
      if (current.access.kind == Access::Kind::Store) {
        for (Observer* observer : observers) observer->stored();
      }
    } else {
      break;
    }
    instructions += current.counted ? 1 : 0;
  }
  block_.count_observed(instructions);
  return op;
}

void Warp::prepare(Frame& frame) {
  frame.local_base = kLocalPadding;
  frame.stack_bytes = frame.routine->stack_bytes;
  if (frame.routine->local_bytes > 0) reserve_local(frame.local_end());
}

Mask Warp::run_one(const Op& op, Mask lanes) {
  alive_ = active_ = frame_->lanes = lanes;
  path_count_ = 0;
  turn_ = kTurnLength;
  op.run(op, *this, lanes);
  const auto is_in_call = [](const Path& path) { return path.frame->depth > 0; };
  while (std::ranges::any_of(paths(), is_in_call) && !block_.grid().stopped()) {
    for (Path& path : std::span(paths_.data(), path_count_)) path.state = State::Ready;
    const Op* const next = execute(select_path());
    if (active_ != 0) add_path({frame_, next, active_, State::Ready});
  }
  return alive_;
}

// Only at its first turn, so that warps which never wait for each other reuse one frame, hot in the
// cache.
const Op* Warp::start() {
  Frame& frame = block_.take_frame(block_.program().kernel());
  frame.lanes = alive_;
  prepare(frame);
  enter(frame);
  started_ = true;
  return frame.routine->ops.data();
}

// Makes all lanes, which are at `op` in the current frame, the running path.
inline const Op* Warp::run_alone(const Op* op) {
  path_count_ = 0;
  converged_ = false;
  active_ = alive_;
  stop_ = std::to_address(frame_->routine->ops.end());
  return op;
}

void Warp::run() {
  turn_ = kTurnLength;
  polled_ = paused_ = false;
  const Op* op = converged_ ? run_alone(paths_[0].op)
                 : started_ ? select_path()
                            : run_alone(start());
  for (; op != nullptr; op = select_path()) {
    op = block_.observers().empty() ? execute(op) : execute_observed(op);
    if (converged_) {
      runnable_ = false;
      return;
    }
    if (active_ != 0) add_path({frame_, op, active_, State::Ready});
    if (at_collective_ != 0) settle_collectives();
    if (paused_) return;
  }
  end_turn();
}

void Warp::pause(bool for_other_blocks) {
  if (pauses_left_ == 0) return;
  --pauses_left_;
  paused_ = true;
  stop_ = nullptr;
  block_.blocks_should_interleave |= for_other_blocks;
}

void Warp::end_turn() {
  runnable_ = false;
  for (std::size_t i = 0; i < path_count_; ++i) {
    if (paths_[i].state != State::Yielded) continue;
    paths_[i].state = State::Ready;
    runnable_ = true;
  }
  if (finished() && stride_ > 0) {
    block_.spare_stacks.push_back(std::move(local_));
    stride_ = 0;
  }
}

const Op* Warp::select_path() {
  Path* best = nullptr;
  const std::span paths(paths_.data(), path_count_);
  for (Path& path : paths) {
    if (path.state != State::Ready) continue;
    if (best == nullptr || path.frame->depth > best->frame->depth ||
        (path.frame == best->frame && path.op < best->op)) {
      best = &path;
    }
  }
  if (best == nullptr) return nullptr;
  const Op* const op = best->op;
  enter(*best->frame);
  active_ = best->lanes;
  stop_ = std::to_address(frame_->routine->ops.end());
  for (const Path& path : paths) {
    if (path.state == State::Ready && path.frame == frame_ && path.op > op) {
      stop_ = std::min(stop_, path.op);
    } else if (&path != best && path.state == State::Ready && path.frame == frame_) {
      stop_ = op;  // at the same op: pausing at once merges the two
    }
  }
  if (best != &paths.back()) *best = paths.back();
  --path_count_;
  return op;
}

void Warp::add_path(Path path) {
  for (Path& other : std::span(paths_.data(), path_count_)) {
    if (other.op == path.op && other.frame == path.frame && other.state == path.state) {
      other.lanes |= path.lanes;
      return;
    }
  }
  paths_[path_count_++] = path;
}

void Warp::divert(Path path) {
  active_ &= ~path.lanes;
  stop_ = nullptr;
  add_path(path);
}

const Op* Warp::diverge(const Op& op, Mask lanes) {
  const Op* const target = &op + op.immediate;
  if (op.immediate <= 0 && --turn_ < 0) {
    // The lanes may be waiting for their siblings or for another warp, so those go first.
    turn_ = kTurnLength;
    divert({frame_, target, lanes, State::Yielded});
  } else if (op.immediate > 0) {
    active_ &= ~lanes;
    stop_ = std::min(stop_, target);
    add_path({frame_, target, lanes, State::Ready});
  } else {
    divert({frame_, target, lanes, State::Ready});
  }
  return &op + 1;
}

void Warp::reserve_local(u32 bytes) {
  if (bytes + kLocalPadding <= stride_) return;
  const auto stride = static_cast<u32>(round_up(std::max(bytes + kLocalPadding, 2 * stride_), 64));
  std::vector<std::byte> larger;
  if (stride_ == 0 && !block_.spare_stacks.empty()) {
    larger = std::move(block_.spare_stacks.back());
    block_.spare_stacks.pop_back();
  }
  larger.resize(std::max(larger.size(), std::size_t{stride} * kWarpSize));
  for (int lane = 0; stride_ > 0 && lane < kWarpSize; ++lane) {
    std::memcpy(&larger[static_cast<std::size_t>(lane) * stride], local(lane), stride_);
  }
  local_ = std::move(larger);
  stride_ = stride;
}

void Warp::call(const Op& op, const Routine& callee, Mask lanes) {
  const auto local_base = static_cast<u32>(round_up(frame_->local_end(), 32));
  // The driver makes room for calls whose depth the compiler knows. Recursion gets only the limit.
  bool recursive = frame_->recursive;
  for (const Frame* outer = frame_; outer != nullptr && !recursive; outer = outer->caller)
    recursive = outer->routine == &callee;
  const u32 stack_bytes = frame_->stack_bytes + callee.stack_bytes;
  const u32 limit = block_.grid().machine().stack_limit;
  if ((recursive && stack_bytes > limit) || local_base + callee.local_bytes > 4 * kLargestStack) {
    throw Fault{cudaErrorIllegalAddress,
                finding_at(op, *this, *Lanes{lanes}, "stack_overflow",
                           fmt::format("overflows its stack of {} bytes, {} calls deep. Check that "
                                       "the recursion ends; if it does, ask for more with "
                                       "cudaDeviceSetLimit(cudaLimitStackSize, bytes).",
                                       limit, frame_->depth + 1))};
  }
  Frame& frame = block_.take_frame(callee);
  frame.caller = frame_;
  frame.call = &op;
  frame.lanes = lanes;
  frame.depth = frame_->depth + 1;
  frame.stack_bytes = stack_bytes;
  frame.recursive = recursive;
  frame.local_base = local_base;
  reserve_local(frame.local_end());
  copy_between_frames(*this, lanes, frame_->local_base,
                      static_cast<const CallSite*>(op.data)->arguments, local_base,
                      callee.parameters);
  divert({&frame, callee.ops.data(), lanes, State::Ready});
}

void Warp::drop_lanes(Frame& frame, Mask lanes) {
  frame.lanes &= ~lanes;
  if (frame.lanes == 0) block_.return_frame(frame);
}

void Warp::leave_function(Mask lanes) {
  Frame* const caller = frame_->caller;
  if (caller == nullptr) {
    exit(lanes);
    return;
  }
  copy_between_frames(*this, lanes, frame_->local_base, frame_->routine->results,
                      caller->local_base,
                      static_cast<const CallSite*>(frame_->call->data)->results);
  divert({caller, frame_->call + 1, lanes, State::Ready});
  drop_lanes(*frame_, lanes);
}

void Warp::exit(Mask lanes) {
  alive_ &= ~lanes;
  active_ &= ~lanes;
  stop_ = nullptr;
  for (Frame* frame = frame_; frame != nullptr; frame = frame->caller) drop_lanes(*frame, lanes);
}

}  // namespace stages::cpu
