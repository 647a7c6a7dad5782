#pragma once

#include <atomic>

#include "stages/runtime/cpu/base/simd.hpp"
#include "stages/runtime/cpu/engine/observer.hpp"
#include "stages/runtime/cpu/observe/barriers.hpp"
#include "stages/runtime/cpu/observe/copies_in_flight.hpp"
#include "stages/runtime/cpu/observe/global_checker.hpp"
#include "stages/runtime/cpu/observe/local_checker.hpp"
#include "stages/runtime/cpu/observe/shared_checker.hpp"

namespace stages::cpu {

// Looks for the bugs that do not stop a kernel, in one block at a time. It keeps the order that the
// block's synchronisation sets up, and hands each access to the checker of its memory.
class Checker final : public Observer {
 public:
  // `budget` is the warp instructions that are left for this kernel.
  Checker(const Sites& sites, CommandLog& log, std::atomic<s64>& budget);

  void start_launch(std::shared_ptr<LaunchRecord> launch, AddressSpace& memory);
  void block_started(const Block& block) override;
  void step(const Op& op, const Warp& warp, Mask /*active*/, Mask lanes) override {
    simd_ ? check_with_simd(op, warp, lanes) : check(op, warp, lanes);
  }
  void stored() override { global_.races().stored(); }
  void lanes_met(const Op& op, const Warp& warp, Mask lanes) override;
  void result_stored(const Warp& warp, int lane, u64 address, u32 bytes) override;
  void warps_met(const Block& block, Mask warps) override;
  void block_finished(const Block& /*block*/) override;
  bool goes_on_after(u64 instructions) override;

 private:
  SIMD_HANDLER void check_with_simd(const Op& op, const Warp& warp, Mask lanes) {
    check(op, warp, lanes);
  }
  void check(const Op& op, const Warp& warp, Mask lanes) {
    const u32 site = op.number;
    const Site& info = sites_[site];
    if (info.role == Site::Role::Other || lanes == 0) return;
    if (info.role == Site::Role::Access && !info.strong && op.access.space != Space::Local) {
      if (info.writes) barriers_.stored(op, warp, lanes);
      if (op.access.space == Space::Shared)
        return shared_.access(site, warp, lanes, warp.at<u32>(op.source(0)),
                              static_cast<u32>(op.immediate));
      if (global_.access_known_range(site, op, warp, lanes)) return;
    }
    inspect(site, op, warp, lanes);
  }

  [[gnu::noinline]] void inspect(u32 site, const Op& op, const Warp& warp, Mask lanes);
  void synchronise(const Site& site, const Warp& warp, Mask lanes);
  void access_anywhere(u32 site, const Warp& warp, Mask lanes);
  void copy(u32 site, const Warp& warp, Mask lanes);

  const Sites& sites_;
  std::atomic<s64>& budget_;
  Order order_;
  SharedChecker shared_;
  GlobalChecker global_;
  LocalChecker local_;
  CopiesInFlight copies_{shared_};
  Barriers barriers_;
  const bool simd_ = has_simd();
  std::shared_ptr<LaunchRecord> launch_;
  AddressSpace* memory_ = nullptr;
  bool first_of_launch_ = false;
};

// From here on a launch runs, at least in part, without a checker.
void note_unchecked(LaunchRecord* launch, AddressSpace& memory);

}  // namespace stages::cpu
