#include "stages/runtime/cpu/observe/command_log.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <ranges>

namespace stages::cpu {
namespace {

constexpr std::size_t kMostLaunches = 4096;
constexpr std::size_t kMostCopies = 256;  // of one allocation

}  // namespace

Conflict Conflict::with(const LaunchRecord& launch, Visit visit, u64 offset) {
  const Site& site = launch.site_of(visit);
  return {
      launch.command,         site.writes, offset, launch.kernel, launch.sites->lines[site.line],
      launch.sites->has_flags};
}

std::string Conflict::description() const {
  const std::string name = demangled(kernel);
  return fmt::format(
      "{} in {}",
      kernel.empty() ? "a " + command.name : "the kernel " + name.substr(0, name.rfind('(')),
      command.stream);
}

void Conflict::locate(Finding& finding) const {
  if (line && !std::ranges::contains(finding.locations, *line)) finding.locations.push_back(*line);
  finding.other_caller = command.caller;
}

const char* cure_for_stream_race(const Command& one, const Command& other) {
  if (one.stream.ends_with("graph") || other.stream.ends_with("graph"))
    return "Nothing orders the two, so either may come first. Make one node depend on the other; "
           "in a capture, do that with cudaEventRecord and cudaStreamWaitEvent.";
  return "Nothing orders the two, so either may come first. Put both in one stream, or let one "
         "wait for "
         "the other with cudaEventRecord and cudaStreamWaitEvent.";
}

u32 CommandLog::oldest_rival_of(const Command& command) const {
  if (command.all_before >= highest_number_) return next_serial_;
  const auto rival = std::ranges::find_if(
      launches_, [&](const auto& launch) { return !command.comes_after(launch->command.number); });
  return rival == launches_.end() ? next_serial_ : (*rival)->first_serial;
}

std::shared_ptr<LaunchRecord> CommandLog::start(const Launch& launch, const Sites& sites) {
  auto record = std::make_shared<LaunchRecord>();
  record->command = launch.command;
  record->sites = &sites;
  record->kernel = launch.program.kernel().name;
  record->grid = launch.grid;
  record->block = launch.block;
  record->blocks = static_cast<u32>(std::min<u64>(launch.block_count(), Visit::kSerials / 4));
  if (record->blocks < launch.block_count())
    machine_.sink.not_covered(
        fmt::format("races after the first {} blocks of a launch", record->blocks));
  if (launch.cooperative) record->arrivals = decltype(record->arrivals)(record->blocks);
  if (sites.has_fence) record->published = std::vector<std::atomic<u16>>(record->blocks);

  const std::scoped_lock lock(mutex_);
  if (next_serial_ + record->blocks >= Visit::kSerials) {
    ++generation_;
    next_serial_ = 1;
    launches_.clear();
  }
  record->generation = generation_;
  record->oldest_rival = oldest_rival_of(launch.command);
  record->first_serial = std::exchange(next_serial_, next_serial_ + record->blocks);
  highest_number_ = std::max(highest_number_, launch.command.number);
  if (launches_.size() == kMostLaunches) launches_.pop_front();
  return launches_.emplace_back(std::move(record));
}

std::shared_ptr<const LaunchRecord> CommandLog::launch_of(Visit visit) const {
  const std::scoped_lock lock(mutex_);
  const auto after = std::ranges::upper_bound(launches_, static_cast<u32>(visit.serial), {},
                                              &LaunchRecord::first_serial);
  return after != launches_.begin() && after[-1]->holds(visit) ? after[-1] : nullptr;
}

bool CommandLog::provide_cells(const Allocation& allocation, u64 generation) {
  Shadow& shadow = *allocation.shadow;
  const std::scoped_lock lock(shadow.mutex);
  if (shadow.has_cells() && shadow.generation > generation) return false;
  const Options& options = machine_.options;
  const bool whole = options.checking == Checking::Full;
  // Within its budget, a plain run touches few of the cells.
  if (!shadow.has_cells() && whole) {
    // The host usually has a copy of what the device holds.
    const u64 spare = AddressSpace::host_bytes() -
                      std::min(AddressSpace::host_bytes(), 2 * machine_.memory.used());
    const u64 bytes = 2 * shadow.words() * sizeof(u64);
    if (*cell_bytes_ + bytes >
        (options.check_memory != 0 ? options.check_memory : spare / 10 * 9)) {
      machine_.sink.not_covered(fmt::format(
          "races in an allocation of {} MiB, because the search needs {} MiB more and this machine "
          "cannot spare them (use a smaller input)",
          allocation.bytes >> 20, bytes >> 20));
      return false;
    }
    *cell_bytes_ += bytes;
    shadow.cells_reservation = {nullptr, [bytes, total = cell_bytes_](void*) { *total -= bytes; }};
  }
  shadow.make_cells(generation);
  return shadow.has_cells();
}

std::optional<Conflict> CommandLog::conflict(const Command& command, const Allocation& allocation,
                                             u64 offset, u64 bytes, bool writes) const {
  Shadow& shadow = *allocation.shadow;
  u32 oldest_rival = 0;
  {
    const std::scoped_lock lock(shadow.mutex, mutex_);
    for (const CopyUse& copy : shadow.copies) {
      const u64 row = copy.next_row(offset);
      if ((writes || copy.writes) && row < offset + bytes &&
          !command.comes_after(copy.command->number))
        return Conflict{*copy.command, copy.writes, std::max(row, offset)};
    }
    oldest_rival = oldest_rival_of(command);
    if (!shadow.has_cells() || shadow.generation != generation_ || oldest_rival == next_serial_)
      return {};
  }
  std::shared_ptr<const LaunchRecord> ordered;
  for (u64* cells : {shadow.has_writers ? shadow.writers() : nullptr,
                     writes && shadow.has_readers ? shadow.readers() : nullptr}) {
    for (u64 at = offset; cells != nullptr && at < offset + bytes;
         at = round_up(at + 1, Shadow::kWordBytes)) {
      const Visit visit = Visit::load(cells[at / Shadow::kWordBytes]);
      if (visit.serial < oldest_rival || (ordered && ordered->holds(visit)) ||
          (visit.bytes & Shadow::bytes_within_word(at, offset + bytes - at)) == 0)
        continue;
      ordered = launch_of(visit);
      if (ordered && !command.comes_after(ordered->command.number))
        return Conflict::with(*ordered, visit, at);
    }
  }
  return {};
}

void CommandLog::note_use(const Command& command, const Allocation& allocation, u64 offset,
                          u64 bytes, bool writes) {
  Shadow& shadow = *allocation.shadow;
  {
    // First, so that a kernel which runs during the search below finds the copy by itself.
    const std::scoped_lock lock(shadow.mutex);
    CopyUse* const last = shadow.copies.empty() ? nullptr : &shadow.copies.back();
    if (last != nullptr && last->command->number == command.number && last->writes == writes &&
        last->width == bytes && offset > last->first &&
        (last->rows == 1 || offset == last->first + last->rows * last->pitch)) {
      last->pitch = (offset - last->first) / last->rows++;
    } else {
      if (shadow.copies.size() == kMostCopies) shadow.copies.pop_front();
      shadow.copies.push_back({std::make_shared<Command>(command), writes, offset, bytes});
    }
    ++shadow.copies_version;
  }
  if (!command.streams_exist) return;
  // A kernel that uses flags may be waiting for this very copy.
  const auto other = conflict(command, allocation, offset, bytes, writes);
  if (!other || other->has_flags) return;
  Finding finding{.kind = "stream_race",
                  .kernel = other->kernel,
                  .message = fmt::format("A {} in {} {} offset {} of {}, which {} {}. {}",
                                         command.name, command.stream, writes ? "writes" : "reads",
                                         other->offset, allocation.description(),
                                         other->description(), other->wrote ? "writes" : "reads",
                                         cure_for_stream_race(command, other->command)),
                  .caller = command.caller};
  other->locate(finding);
  machine_.sink.report(finding);
}

}  // namespace stages::cpu
