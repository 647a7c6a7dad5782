#include "stages/runtime/cpu/observe/checker.hpp"

#include <algorithm>

#include "stages/runtime/cpu/engine/block.hpp"
#include "stages/runtime/cpu/engine/window.hpp"

namespace stages::cpu {
namespace {

u32 thread_of(const Warp& warp, int lane) { return warp.index() * kWarpSize + lane; }

}  // namespace

void note_unchecked(LaunchRecord* launch, AddressSpace& memory) {
  if (launch != nullptr) launch->partly_checked = true;
  memory.start_epoch();
}

Checker::Checker(const Sites& sites, CommandLog& log, std::atomic<s64>& budget)
    : sites_(sites),
      budget_(budget),
      shared_(sites, order_),
      global_(sites, order_, log),
      local_(sites),
      barriers_(sites) {}

void Checker::start_launch(std::shared_ptr<LaunchRecord> launch, AddressSpace& memory) {
  global_.start_launch(launch);
  launch_ = std::move(launch);
  memory_ = &memory;
  first_of_launch_ = true;
}

void Checker::block_started(const Block& block) {
  if (std::exchange(first_of_launch_, false)) shared_.start_launch(block);
  order_.start_block(static_cast<u32>(block.warps().size()));
  global_.races().start_block(block.index());
  shared_.start_block();
  local_.start_block();
  copies_.start_block();
  barriers_.start_block(block);
}

void Checker::block_finished(const Block& /*block*/) { shared_.finish_block(); }

bool Checker::goes_on_after(u64 instructions) {
  const s64 left = budget_ -= static_cast<s64>(instructions);
  if (left > 0) return true;
  shared_.finish_block();
  note_unchecked(launch_.get(), *memory_);
  return false;
}

void Checker::result_stored(const Warp& warp, int lane, u64 address, u32 bytes) {
  if (in_window(address, kLocalWindow))
    local_.mark_written(warp, lane, static_cast<u32>(address), bytes);
  if (in_window(address, kSharedWindow)) shared_.mark_written(static_cast<u32>(address), bytes);
  const Allocation* const found = memory_->find(address);
  if (found != nullptr && found->holds(address, bytes) && found->shadow)
    found->shadow->mark(address - found->address, bytes);
}

void Checker::lanes_met(const Op& op, const Warp& warp, Mask lanes) {
  // Lanes that run the op together may still name different masks, as the tiles of a warp do.
  const bool together = (lanes & ~warp.active()) == 0;
  while (lanes != 0) {
    const int first = *Lanes{lanes};
    const Mask group =
        together ? lanes & (warp.at<Mask>(op.source(0))[first] | 1U << first) : lanes;
    order_.lanes_meet(warp.index(), group, group == warp.alive());
    lanes &= ~group;
  }
}

void Checker::warps_met(const Block& block, Mask warps) {
  barriers_.warps_met(block, warps);
  const auto absent = [&](const Warp& warp) {
    return !warp.finished() && (warps >> warp.index() & 1) == 0;
  };
  if (std::ranges::any_of(block.warps(), absent)) {
    order_.warps_meet(warps);
  } else {
    order_.block_meets();
    shared_.block_met();
  }
}

void Checker::inspect(u32 site, const Op& op, const Warp& warp, Mask lanes) {
  const Site& info = sites_[site];
  if (info.role == Site::Role::Copy) return copy(site, warp, lanes);
  if (info.role == Site::Role::CopyOrder) return copies_.commit_or_wait(op, warp, lanes);
  if (info.role == Site::Role::Fence) {
    for (const int lane : Lanes{lanes}) order_.fence(thread_of(warp, lane));
    return global_.races().fence();
  }

  if (info.strong && warp.block().grid().launch().cooperative &&
      address_of(op, warp, *Lanes{lanes}) - kGridWorkspace < sizeof(u64)) {
    if (info.writes) global_.races().arrive_at_grid_barrier();
    return;
  }
  if (info.writes) barriers_.stored(op, warp, lanes);
  if (op.access.space == Space::Shared) {
    shared_.access(site, warp, lanes, warp.at<u32>(op.source(0)), static_cast<u32>(op.immediate));
  } else if (op.access.space == Space::Local) {
    for (const int lane : Lanes{lanes})
      local_.access(site, warp, lane, static_cast<u32>(address_of(op, warp, lane)));
  } else if (!global_.access_known_range(site, op, warp, lanes)) {
    access_anywhere(site, warp, lanes);
  }
  if (!info.strong) return;
  if (info.releases || order_.any_fence()) synchronise(info, warp, lanes);
  if (op.access.space == Space::Shared) return;
  if (info.releases) global_.races().fence();
  global_.races().after_strong_access(info);
}

// Any strong read counts as acquiring. GPUs keep a thread's later accesses behind it, and much
// correct code relies on that.
void Checker::synchronise(const Site& site, const Warp& warp, Mask lanes) {
  const Op& op = *site.op;
  for (const int lane : Lanes{lanes}) {
    const u64 address =
        address_of(op, warp, lane) + (op.access.space == Space::Shared ? kSharedWindow : 0);
    const u32 thread = thread_of(warp, lane);
    if (op.results > 0) order_.acquire(thread, address);
    if (site.releases) order_.fence(thread);
    if (site.writes) order_.publish(thread, address);
  }
}

void Checker::access_anywhere(u32 site, const Warp& warp, Mask lanes) {
  SharedChecker::Offsets offsets{};
  Mask shared = 0;
  Mask global = 0;
  for (const int lane : Lanes{lanes}) {
    const u64 address = address_of(*sites_[site].op, warp, lane);
    offsets[lane] = static_cast<u32>(address);
    if (space_of(address) == Space::Global) global |= 1U << lane;
    if (in_window(address, kLocalWindow)) local_.access(site, warp, lane, offsets[lane]);
    if (in_window(address, kSharedWindow)) shared |= 1U << lane;
  }
  if (shared != 0) shared_.access(site, warp, shared, offsets.data(), 0);
  global_.access(site, warp, global);
}

// cp.async's sources are where to, where from, and how many bytes.
void Checker::copy(u32 site, const Warp& warp, Mask lanes) {
  const Op& op = *sites_[site].op;
  const bool bulk = op.instruction->has("bulk");
  for (const int lane : Lanes{lanes}) {
    const u64 to = warp.at<u64>(op.source(0))[lane];
    const u32 bytes = warp.at<u32>(op.source(2))[lane];
    if (in_window(to, kSharedWindow)) {
      bulk ? shared_.copy_to(site, warp, lane, static_cast<u32>(to), bytes)
           : copies_.start(site, warp, lane, static_cast<u32>(to), bytes);
    } else if (const Allocation* found = memory_->find(to);
               found != nullptr && found->holds(to, bytes) && found->shadow) {
      found->shadow->mark(to - found->address, bytes);
    }
  }
}

}  // namespace stages::cpu
