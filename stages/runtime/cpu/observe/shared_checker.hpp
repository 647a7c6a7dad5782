#pragma once

#include <map>
#include <set>
#include <unordered_set>
#include <vector>

#include "stages/runtime/cpu/observe/races.hpp"

namespace stages::cpu {

// Checks the accesses to a block's shared memory: bounds, unwritten bytes and races.
class SharedChecker {
 public:
  using Offsets = std::array<u32, kWarpSize>;

  SharedChecker(const Sites& sites, const Order& order);

  void start_launch(const Block& block);
  void start_block();
  void block_met();
  // Each lane's address is its base plus `offset`.
  void access(u32 site, const Warp& warp, Mask lanes, const u32* bases, u32 offset) {
    // The usual read: within the written stretch that the site found before, and among reads only.
    const Stretch& stretch = stretches_[site];
    u32 farthest = 0;
    for (int lane = 0; lane < kWarpSize; ++lane) {
      farthest = std::max(farthest, bases[lane] + offset - stretch.first);
    }
    if (farthest < stretch.room && stretch.block == block_ && only_reads_) {
      put_off(site, warp, lanes, bases, offset).with_followers = true;
    } else {
      access_one_by_one(site, warp, lanes, bases, offset);
    }
  }
  void mark_written(u32 address, u32 bytes);
  void copy_to(u32 site, const Warp& warp, int lane, u32 address, u32 bytes);
  void mark_in_flight(u32 address, u32 bytes);  // until the next copy_to there
  void finish_block();

 private:
  static constexpr u32 kMostPutOff = 2048;

  enum State : u8 { kWritten = 0, kUnwritten = 1, kOutside = 2, kInFlight = 4 };
  struct Variable {
    Range range;
    std::string description;
  };
  // Between two barriers a kernel often only reads. Such reads cannot race, so they are merely
  // listed, and entered into the cells only if a write does come.
  struct PutOff {
    Offsets addresses;
    Mask lanes;
    bool with_followers;
    Races::Visit first_lane;
  };

  // Addresses at which a site's reads, and its followers', find all their bytes written.
  struct Stretch {
    u32 first = 0;
    u32 room = 0;
    u64 block = 0;
  };

  PutOff& put_off(u32 site, const Warp& warp, Mask lanes, const u32* bases, u32 offset) {
    if (put_off_count_ == kMostPutOff) enter_put_off_reads();
    PutOff& reads = put_off_[put_off_count_++];
    for (int lane = 0; lane < kWarpSize; ++lane) reads.addresses[lane] = bases[lane] + offset;
    reads.lanes = lanes;
    reads.first_lane = {order_.now(), static_cast<u32>(warp.index() * kWarpSize), site};
    return reads;
  }
  void access_one_by_one(u32 site, const Warp& warp, Mask lanes, const u32* bases, u32 offset);
  void access_slowly(u32 site, const Warp& warp, Mask lanes, const u32* bases, u32 offset);
  void find_stretch(u32 site, u32 address);
  Mask store_words(u32 site, Mask lanes, const u32* bases, u32 offset);
  bool all_written(Mask lanes, const u32* bases, u32 offset, u32 bytes) const;
  void enter_put_off_reads();
  void enter(const PutOff& reads, u32 site);
  void visit(u32 site, int lane, u32 address, u32 bytes);
  const Variable& nearest(u32 address) const;
  void report_early_read(u32 site, int lane, u32 address);
  std::string place(u32 address) const;
  void report_race(Races::Visit now, Races::Visit before, u32 cell);

  const Sites& sites_;
  const Order& order_;
  const u32 shift_;  // from an address to its cell
  Races races_;
  std::vector<Variable> variables_;
  std::vector<State> at_start_;
  std::vector<State> states_;
  bool only_reads_ = true;
  std::unique_ptr<PutOff[]> put_off_ = std::make_unique_for_overwrite<PutOff[]>(kMostPutOff);
  u32 put_off_count_ = 0;
  u64 block_ = 0;
  std::vector<Stretch> stretches_;  // by site
  const Warp* warp_ = nullptr;

  std::unordered_set<u64> raced_sites_;
  std::set<u32> raced_lines_;
  std::vector<bool> reported_;  // by site
  // A read that comes too early also finds nothing written, so these wait for the block's end.
  std::map<u32, Finding> unwritten_reads_;  // by line
};

}  // namespace stages::cpu
