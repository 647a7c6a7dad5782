#include "stages/runtime/cpu/observe/shared_checker.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "stages/runtime/cpu/engine/block.hpp"
#include "stages/runtime/cpu/engine/wording.hpp"
#include "stages/runtime/cpu/observe/race_advice.hpp"

namespace stages::cpu {
namespace {

// A __shared__ variable of a function is mangled like a static one: flip(int*)::stage.
std::string short_name(const std::string& mangled) {
  const std::string name = demangled(mangled);
  return name.substr(name.contains("::") ? name.rfind("::") + 2 : 0);
}

}  // namespace

SharedChecker::SharedChecker(const Sites& sites, const Order& order)
    : sites_(sites),
      order_(order),
      shift_(std::countr_zero(sites.narrowest_shared_access)),
      races_(order, [this](auto now, auto before, u32 cell) { report_race(now, before, cell); }),
      stretches_(sites.size()),
      reported_(sites.size()) {}

void SharedChecker::start_launch(const Block& block) {
  const Program& program = block.program();
  const u32 dynamic_bytes = block.grid().launch().dynamic_shared_bytes;
  if (!variables_.empty() && variables_.back().range.bytes == dynamic_bytes) return;
  variables_.clear();
  for (const auto& [variable, address] : program.shared_addresses) {
    variables_.push_back({{address, static_cast<u32>(variable->bytes)},
                          fmt::format("the {}-byte shared variable {}", variable->bytes,
                                      short_name(variable->name))});
  }
  variables_.push_back({{program.dynamic_shared_address, dynamic_bytes},
                        fmt::format("the {} bytes of dynamic shared memory that the launch asked "
                                    "for in <<<blocks, threads, bytes>>>",
                                    dynamic_bytes)});
  at_start_.assign((program.dynamic_shared_address + dynamic_bytes) >> shift_, kOutside);
  if (program.uses_reserved_shared) {
    std::fill_n(at_start_.begin(), kReservedSharedBytes >> shift_, kWritten);
  }
  for (const auto& [range, description] : variables_) {
    std::fill_n(at_start_.begin() + (range.offset >> shift_), range.bytes >> shift_, kUnwritten);
  }
  races_.resize(at_start_.size());
}

void SharedChecker::start_block() {
  ++block_;
  states_ = at_start_;
  block_met();
}

void SharedChecker::block_met() {
  only_reads_ = true;
  put_off_count_ = 0;
}

bool SharedChecker::all_written(Mask lanes, const u32* bases, u32 offset, u32 bytes) const {
  const State* const states = states_.data();
  const std::size_t count = states_.size();
  u32 seen = kWritten;
  for (u32 part = 0; part < bytes; part += 1 << shift_) {
    for (const int lane : Lanes{lanes}) {
      const u32 cell = (bases[lane] + offset + part) >> shift_;
      if (cell >= count) return false;
      seen |= states[cell];
    }
  }
  return seen == kWritten;
}

void SharedChecker::enter(const PutOff& reads, u32 site) {
  const Op& op = *sites_[site].op;
  const auto further = static_cast<u32>(op.immediate - sites_[reads.first_lane.site].op->immediate);
  for (const int lane : Lanes{reads.lanes}) {
    const Races::Visit reader{reads.first_lane.time, u32{reads.first_lane.thread} + lane, site};
    const u32 first = (reads.addresses[lane] + further) >> shift_;
    for (u32 cell = first; cell < first + (op.access.bytes >> shift_); ++cell)
      races_.read(reader, cell);
  }
}

void SharedChecker::enter_put_off_reads() {
  for (const PutOff& reads : std::span(put_off_.get(), std::exchange(put_off_count_, 0))) {
    enter(reads, reads.first_lane.site);
    if (!reads.with_followers) continue;
    for (const u32 follower : sites_[reads.first_lane.site].followers) enter(reads, follower);
  }
}

void SharedChecker::find_stretch(u32 site, u32 address) {
  const Op& op = *sites_[site].op;
  const auto is_unwritten = [](State state) { return state != kWritten; };
  const auto here = states_.begin() + (address >> shift_);
  const auto first = std::find_if(std::reverse_iterator(here), states_.rend(), is_unwritten).base();
  const auto end = std::find_if(here, states_.end(), is_unwritten);
  s64 below = 0;
  s64 above = 0;
  for (const u32 follower : sites_[site].followers) {
    below = std::max(below, op.immediate - sites_[follower].op->immediate);
    above = std::max(above, sites_[follower].op->immediate - op.immediate);
  }
  const s64 room = ((end - first) << shift_) - below - above - op.access.bytes + 1;
  stretches_[site] = {static_cast<u32>(((first - states_.begin()) << shift_) + below),
                      static_cast<u32>(std::max<s64>(room, 0)), block_};
}

void SharedChecker::access_one_by_one(u32 site, const Warp& warp, Mask lanes, const u32* bases,
                                      u32 offset) {
  access_slowly(site, warp, lanes, bases, offset);
  for (const u32 follower : sites_[site].followers) {
    access_slowly(follower, warp, lanes, bases, static_cast<u32>(sites_[follower].op->immediate));
  }
}

// The usual store, of one word that is one cell. Returns the lanes that need a closer look.
Mask SharedChecker::store_words(u32 site, Mask lanes, const u32* bases, u32 offset) {
  const u32* const values = warp_->at<u32>(sites_[site].op->source(1));
  State* const states = states_.data();
  const std::size_t count = states_.size();
  const u32 first_thread = warp_->index() * kWarpSize;
  Mask left = 0;
  for (const int lane : Lanes{lanes}) {
    const u32 cell = std::rotr(bases[lane] + offset, 2);  // huge if misaligned
    if (cell < count && states[cell] != kOutside &&
        races_.write_if_first({order_.now(), first_thread + lane, site}, cell, values[lane])) {
      states[cell] = kWritten;
    } else {
      left |= 1U << lane;
    }
  }
  return left;
}

void SharedChecker::access_slowly(u32 site, const Warp& warp, Mask lanes, const u32* bases,
                                  u32 offset) {
  const Site& info = sites_[site];
  const u32 bytes = info.op->access.bytes;
  warp_ = &warp;
  if (only_reads_ && !info.writes && all_written(lanes, bases, offset, bytes)) {
    if (info.op->watched && stretches_[site].block != block_)
      find_stretch(site, bases[*Lanes{lanes}] + offset);
    put_off(site, warp, lanes, bases, offset).with_followers = false;
    return;
  }
  enter_put_off_reads();
  only_reads_ &= !info.writes;
  if (info.writes && !info.strong && bytes == 4 && shift_ == 2 && info.op->slots.size() == 2) {
    lanes = store_words(site, lanes, bases, offset);
  }
  for (const int lane : Lanes{lanes}) {
    // A misaligned access is about to stop the kernel.
    if (((bases[lane] + offset) & (bytes - 1)) == 0) visit(site, lane, bases[lane] + offset, bytes);
  }
}

void SharedChecker::copy_to(u32 site, const Warp& warp, int lane, u32 address, u32 bytes) {
  warp_ = &warp;
  enter_put_off_reads();
  only_reads_ = false;
  if (bytes > 0) visit(site, lane, address, bytes);
}

void SharedChecker::mark_written(u32 address, u32 bytes) {
  const std::size_t end = std::min<std::size_t>((u64{address} + bytes) >> shift_, states_.size());
  for (std::size_t cell = address >> shift_; cell < end; ++cell) states_[cell] = kWritten;
}

void SharedChecker::mark_in_flight(u32 address, u32 bytes) {
  const std::size_t end = std::min<std::size_t>((u64{address} + bytes) >> shift_, states_.size());
  for (std::size_t cell = address >> shift_; cell < end; ++cell) {
    if (states_[cell] == kWritten) states_[cell] = kInFlight;
  }
  ++block_;  // the stretches that were found written no longer are
}

void SharedChecker::report_early_read(u32 site, int lane, u32 address) {
  if (reported_[site]) return;
  reported_[site] = true;
  sites_.sink.report(finding_at(
      *sites_[site].op, *warp_, lane, "shared_race",
      fmt::format(
          "reads {}, which an asynchronous copy (cp.async) may still be writing. The thread "
          "that started the copy must first wait for it, as with __pipeline_wait_prior(0) "
          "after __pipeline_commit().",
          place(address))));
}

void SharedChecker::visit(u32 site, int lane, u32 address, u32 bytes) {
  const Site& info = sites_[site];
  const Op& op = *info.op;
  const u32 first = address >> shift_;
  const u64 end = u64{first} + (bytes >> shift_);
  if (end > states_.size() || states_[first] == kOutside || states_[end - 1] == kOutside) {
    if (reported_[site]) return;
    reported_[site] = true;
    const Variable& variable = nearest(address);
    const Overrun overrun{
        &variable == &variables_.back() ? Overrun::Of::DynamicShared : Overrun::Of::Array,
        static_cast<s32>(address - variable.range.offset), variable.range.bytes, bytes};
    sites_.sink.report(finding_at(op, *warp_, lane, "out_of_bounds",
                                  fmt::format("{} {}. {}", deed(op.access.kind, bytes),
                                              place(address), cure_for(overrun, op, *warp_))));
    return;
  }

  const Races::Visit visitor{order_.now(), static_cast<u32>(warp_->index() * kWarpSize + lane),
                             site};
  const bool plain_store = op.access.kind == Access::Kind::Store && !info.strong;
  const bool writes = info.writes || info.role == Site::Role::Copy;
  std::array<u8, 72> stored;
  if (plain_store) stored = stored_bytes(op, *warp_, lane);
  bool any_written = false;
  for (u32 cell = first; cell < end; ++cell) {
    any_written |= states_[cell] != kUnwritten;
    if (states_[cell] == kInFlight && info.reads) report_early_read(site, lane, address);
    if (writes) states_[cell] = kWritten;
    if (plain_store) {
      u32 value = 0;
      std::memcpy(&value, &stored[(cell - first) << shift_], sizeof value);
      races_.write(visitor, cell, value & ~0U >> (32 - (8 << shift_)));
    } else if (writes) {
      races_.update(visitor, cell);
    } else {
      races_.read(visitor, cell);
    }
  }
  if (any_written || !info.reads || info.in_library || unwritten_reads_.contains(info.line)) return;
  Finding finding = finding_at(
      op, *warp_, lane, "uninitialized_read",
      fmt::format("{} {}, which no thread has written. Shared memory starts with whatever was left "
                  "in it; write it first, then call __syncthreads().",
                  deed(info.op->access.kind, bytes), place(address)));
  finding.severity = "warning";
  unwritten_reads_.emplace(info.line, std::move(finding));
}

const SharedChecker::Variable& SharedChecker::nearest(u32 address) const {
  const auto offset_in = [&](const Variable& variable) {
    return s64{static_cast<s32>(address - variable.range.offset)};
  };
  const auto distance = [&](const Variable& variable) {
    if (variable.range.bytes == 0 && variables_.size() > 1 && offset_in(variable) < 0)
      return INT64_MAX;
    if (variable.range.bytes == 0 && !warp_->block().program().uses_dynamic_shared)
      return INT64_MAX;
    return std::max({s64{0}, -offset_in(variable), offset_in(variable) + 1 - variable.range.bytes});
  };
  return *std::ranges::min_element(variables_, {}, distance);
}

std::string SharedChecker::place(u32 address) const {
  const Variable& variable = nearest(address);
  return fmt::format("at offset {} of {}", static_cast<s32>(address - variable.range.offset),
                     variable.description);
}

void SharedChecker::report_race(Races::Visit now, Races::Visit before, u32 cell) {
  const Site& mine = sites_[now.site];
  const Site& theirs = sites_[before.site];
  // Two strong accesses may meet. But two volatile ones, in a kernel without any fence, are the
  // old habit of leaving out barriers.
  const bool both_strong = mine.strong && theirs.strong;
  if (both_strong && (sites_.has_fence || !mine.op->instruction->has("volatile") ||
                      !theirs.op->instruction->has("volatile"))) {
    return;
  }
  if (!raced_sites_.insert(u64{now.site} << 32 | before.site).second) return;
  raced_lines_.insert({mine.line, theirs.line});

  const Warp& other = warp_->block().warps()[before.thread / kWarpSize];
  const SourceLine& their_line = sites_.lines[theirs.line];
  Finding finding = finding_at(
      *mine.op, *warp_, now.thread % kWarpSize, "shared_race",
      fmt::format("{} {}, which thread ({}) {} {}. No barrier or fence orders the two, so the "
                  "result may depend on which runs first. {}",
                  verb(mine.op->access.kind), place(cell << shift_),
                  fmt::join(other.thread(before.thread % kWarpSize), ","),
                  verb(theirs.op->access.kind),
                  mine.line == theirs.line ? "on the same line"
                                           : fmt::format("on line {}", their_line.line),
                  cure_for_race(sites_, mine, theirs,
                                &other == warp_ ? Distance::SameWarp : Distance::SameBlock)));
  if (mine.line != theirs.line) finding.locations.push_back(their_line);
  if (both_strong) finding.severity = "warning";
  sites_.sink.report(finding);
}

void SharedChecker::finish_block() {
  for (auto& [line, finding] : unwritten_reads_) {
    if (!finding.kind.empty() && !raced_lines_.contains(line)) sites_.sink.report(finding);
    finding = {};  // the entry stays, so that the line is not described again
  }
}

}  // namespace stages::cpu
