#include "stages/runtime/cpu/observe/counter.hpp"

#include <utility>

#include "stages/runtime/cpu/engine/window.hpp"

namespace stages::cpu {
namespace {

struct Names {
  std::string_view requests, cost, ideal;
};
// By whether the access stores.
constexpr Names kGlobalNames[] = {
    {"global_load_requests", "global_load_sectors", "global_load_ideal_sectors"},
    {"global_store_requests", "global_store_sectors", "global_store_ideal_sectors"}};
constexpr Names kSharedNames[] = {
    {"shared_load_requests", "shared_load_wavefronts", "shared_load_ideal_wavefronts"},
    {"shared_store_requests", "shared_store_wavefronts", "shared_store_ideal_wavefronts"}};

// Threads are neighbours if their threadIdx.x differs by one.
std::optional<s64> stride_of(const Addresses& addresses, const Warp& warp, Mask lanes) {
  std::optional<s64> stride;
  for (const int lane : Lanes{lanes & lanes >> 1}) {
    if (warp.thread(lane + 1)[0] == 0) continue;
    const auto step = static_cast<s64>(addresses[lane + 1] - addresses[lane]);
    if (stride.value_or(step) != step) return std::nullopt;
    stride = step;
  }
  return stride;
}

void add(Traffic traffic, const Op& op, const Names* names, LineCounts& line, Traffic& worst) {
  if (traffic.requests == 0) return;
  traffic.bytes = op.access.bytes;
  traffic.stores = op.access.kind == Access::Kind::Store;
  const Names& name = names[traffic.stores ? 1 : 0];
  line.counters[name.requests] += traffic.requests;
  line.counters[name.cost] += traffic.cost;
  line.counters[name.ideal] += traffic.ideal;
  // The program cannot choose which lane of wmma takes which element.
  const bool can_be_improved = names == kSharedNames || !op.name.starts_with("wmma");
  if (can_be_improved && traffic.excess() > worst.excess()) worst = traffic;
}

}  // namespace

Counter::Counter(const Sites& sites) : sites_(sites), tallies_(sites.size()) {
  for (u32 number = 0; number < sites.size(); ++number) {
    const Access& access = sites[number].op->access;
    if (sites[number].role == Site::Role::Access && access.kind != Access::Kind::Atomic &&
        access.space != Space::Local && sites[number].op->watched) {
      tallies_[number].memory = std::make_unique<Memory>();
    }
  }
}

void Counter::step(const Op& op, const Warp& warp, Mask active, Mask lanes) {
  simd_ ? count_with_simd(op, warp, active, lanes) : count(op, warp, active, lanes);
}

SIMD_HANDLER void Counter::count_with_simd(const Op& op, const Warp& warp, Mask active,
                                           Mask lanes) {
  count(op, warp, active, lanes);
}

void Counter::Memory::settle() {
  for (const auto& [cost, traffic] : {std::pair{global_cost, &global}, {shared_cost, &shared}}) {
    if (cost.actual == 0) continue;
    traffic->requests += repeats;
    traffic->cost += repeats * cost.actual;
    traffic->ideal += repeats * cost.ideal;
  }
  repeats = 0;
}

void Counter::price(Memory& memory, const Op& op, const Warp& warp, Mask lanes) {
  memory.settle();
  Addresses addresses;
  Mask global = 0;
  Mask shared = 0;
  for (const int lane : Lanes{lanes}) {
    addresses[lane] = address_of(op, warp, lane);
    const Space space =
        op.access.space == Space::Shared ? Space::Shared : space_of(addresses[lane]);
    global |= Mask{space == Space::Global} << lane;
    shared |= Mask{space == Space::Shared} << lane;
  }
  const bool stores = op.access.kind == Access::Kind::Store;
  memory.global_cost = global == 0 ? Cost{} : sectors(addresses, global, op.access.bytes);
  memory.shared_cost =
      shared == 0 ? Cost{} : wavefronts(addresses, shared, op.access.bytes, stores);
  const auto note_if_worst = [&](Cost cost, Traffic& traffic, Mask among) {
    if (cost.actual - cost.ideal <= traffic.worst_excess) return;
    traffic.worst_excess = cost.actual - cost.ideal;
    traffic.stride = stride_of(addresses, warp, among);
  };
  note_if_worst(memory.global_cost, memory.global, global);
  note_if_worst(memory.shared_cost, memory.shared, shared);
}

void Counter::drain_into(Profile& profile) {
  u64 runs = 0;
  u64 active = 0;
  for (u32 number = 0; number < sites_.size(); ++number) {
    Tally& tally = tallies_[number];
    const Site& site = sites_[number];
    const Op& op = *site.op;
    u64 working = active;  // an op that is not watched ran just as the one before it
    if (op.watched) {
      const u64 full_runs = std::exchange(tally.full_runs, 0);
      runs = full_runs + std::exchange(tally.partial_runs, 0);
      active = full_runs * kWarpSize + std::exchange(tally.active_lanes, 0);
      working = full_runs * kWarpSize + std::exchange(tally.working_lanes, 0);
    }
    if (runs == 0 || op.instruction == nullptr) continue;

    LineCounts& line = profile[site.line];
    if (op.counted) {
      line.counters["warp_instructions"] += runs;
      line.counters["active_lanes"] += active;
    }
    if (site.flops > 0) line.counters[site.flops_counter] += working * site.flops;
    if (op.access.kind == Access::Kind::Texture) line.counters["texture_fetches"] += working;
    if (op.access.kind == Access::Kind::Atomic) line.counters["atomics"] += working;
    if (Memory* memory = tally.memory.get()) {
      memory->settle();
      memory->key = 0;
      add(std::exchange(memory->global, {}), op, kGlobalNames, line, line.worst_global);
      for (const u32 follower : site.followers) {
        LineCounts& theirs = profile[sites_[follower].line];
        add(memory->shared, op, kSharedNames, theirs, theirs.worst_shared);
      }
      add(std::exchange(memory->shared, {}), op, kSharedNames, line, line.worst_shared);
    }
  }
}

}  // namespace stages::cpu
