#include "stages/runtime/cpu/observe/local_checker.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "stages/runtime/cpu/engine/fault.hpp"
#include "stages/runtime/cpu/engine/wording.hpp"

namespace stages::cpu {

void LocalChecker::start_block() {
  for (std::vector<bool>& bytes : written_) bytes.clear();
}

void LocalChecker::report(u32 site, const Finding& finding) {
  reported_[site] = true;
  sites_.sink.report(finding);
}

std::vector<bool>& LocalChecker::written_by(const Warp& warp, int lane) {
  const u32 thread = warp.index() * kWarpSize + lane;
  if (written_.size() <= thread) written_.resize(thread + 1);
  if (written_[thread].size() < warp.local_stride()) written_[thread].resize(warp.local_stride());
  return written_[thread];
}

void LocalChecker::mark_written(const Warp& warp, int lane, u32 address, u32 bytes) {
  std::fill_n(written_by(warp, lane).begin() + address, bytes, true);
}

void LocalChecker::access(u32 site, const Warp& warp, int lane, u32 address) {
  const Site& info = sites_[site];
  const Op& op = *info.op;
  const auto [start, size] = info.local_array;
  const s64 offset = static_cast<s32>(address - warp.frame().local_base - start);
  const u32 bytes = op.access.bytes;
  if (size != 0 && (offset < 0 || offset + bytes > size)) {
    if (reported_[site]) return;
    return report(
        site,
        finding_at(op, warp, lane, "out_of_bounds",
                   fmt::format("{} at offset {} of a local array that has room for {} bytes. {}",
                               deed(op.access.kind, bytes), offset, size,
                               cure_for({Overrun::Of::Array, offset, size, bytes}, op, warp))));
  }
  if (u64{address} + bytes > warp.local_stride()) return;  // the kernel is about to fail

  if (info.writes) return mark_written(warp, lane, address, bytes);
  const auto end = written_by(warp, lane).begin() + address + bytes;
  const s64 before = info.only_copied ? std::min<s64>(kLongestPadding, offset) : 0;
  if (size == 0 || info.in_library || info.may_be_speculative || reported_[site] ||
      std::find(end - bytes - before, end, true) != end)
    return;
  Finding finding = finding_at(
      op, warp, lane, "uninitialized_read",
      fmt::format("{} at offset {} of a local array, which nothing has written. "
                  "A local array starts with garbage; give it values first, as with = {{}}.",
                  deed(op.access.kind, bytes), offset));
  finding.severity = "warning";
  report(site, finding);
}

}  // namespace stages::cpu
