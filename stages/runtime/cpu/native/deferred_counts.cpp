#include "stages/runtime/cpu/native/deferred_counts.hpp"
#include <algorithm>
#include <ranges>
#include <utility>

namespace stages::cpu {

KnownRange DeferredCounts::range_for(const Window& window) {
  constexpr u64 kMostBytes = 256 << 10;  // each turn ends with a pass over them
  if (window.bytes > kMostBytes || window.bytes < sizeof(u32)) return {};
  Counts& counts = arrays_.try_emplace(window.begin, window).first->second;
  counts.sums.resize(counts.real.bytes / sizeof(u32));
  return {window.begin, counts.sums.size() * sizeof(u32),
          reinterpret_cast<std::byte*>(counts.sums.data())};
}

bool DeferredCounts::covers(u64 address) const {
  return std::ranges::any_of(arrays_ | std::views::values,
                             [&](const Counts& counts) { return counts.real.holds(address, 1); });
}

void DeferredCounts::deliver() {
  for (auto& [real, sums] : arrays_ | std::views::values) {
    for (std::size_t i = 0; i < sums.size(); ++i) {
      if (sums[i] != 0)
        std::atomic_ref(reinterpret_cast<u32*>(real.host)[i]) += std::exchange(sums[i], 0);
    }
  }
}

}  // namespace stages::cpu
