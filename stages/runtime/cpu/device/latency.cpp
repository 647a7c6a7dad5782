#include "stages/runtime/cpu/device/latency.hpp"
#include <algorithm>
#include "stages/runtime/cpu/engine/warp.hpp"

namespace stages::cpu {

namespace {

const Op* run_and_pause(const Op& op, Warp& warp, Mask lanes) {
  warp.pause(false);
  return op.wrapped(op, warp, lanes);
}

bool loads_global(const Op& op) {
  return op.access.kind == Access::Kind::Load && op.access.space == Space::Global;
}
bool stores_shared(const Op& op) {
  return op.access.kind == Access::Kind::Store && op.access.space == Space::Shared;
}

}  // namespace

void imitate_load_latency(Routine& kernel) {
  const std::span start(kernel.ops.begin(),
                        std::ranges::find(kernel.ops, Role::Barrier, &Op::role));
  const auto first_load = std::ranges::find_if(start, loads_global);
  if (std::none_of(start.begin(), first_load, stores_shared)) return;
  for (Op& op : start) {
    if (loads_global(op)) op.wrapped = std::exchange(op.run, run_and_pause);
  }
}

}  // namespace stages::cpu
