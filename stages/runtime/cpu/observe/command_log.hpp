#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "stages/runtime/cpu/engine/grid.hpp"
#include "stages/runtime/cpu/memory/shadow.hpp"
#include "stages/runtime/cpu/observe/sites.hpp"
#include "stages/runtime/cpu/observe/visit.hpp"

namespace stages::cpu {

// A checked launch, as the cells of the shadows refer to it.
struct LaunchRecord {
  Command command;
  const Sites* sites = nullptr;
  std::string kernel;
  Extent grid{};
  Extent block{};
  u64 generation = 0;    // the serial numbers start again with each
  u32 first_serial = 0;  // of its first block
  u32 blocks = 0;        // that have serial numbers
  u32 oldest_rival = 0;  // every launch with serials below this one is ordered before it
  // For each block of a kernel with fences: the time before which it has published its accesses.
  std::vector<std::atomic<u16>> published;
  // For each block of a cooperative launch: when it came to the grid's last two barriers. No block
  // is more than one barrier ahead of another.
  std::vector<std::array<std::atomic<u16>, 2>> arrivals;
  std::atomic<bool> partly_checked = false;

  bool holds(Visit visit) const { return visit.serial - first_serial < blocks; }
  const Site& site_of(Visit visit) const { return (*sites)[sites->of_global_memory[visit.site]]; }
};

// Another command's use of memory, which nothing orders with the one at hand.
struct Conflict {
  Command command;
  bool wrote = false;
  u64 offset = 0;      // within the allocation
  std::string kernel;  // these two for a launch
  std::optional<SourceLine> line;
  bool has_flags = false;  // see Sites

  static Conflict with(const LaunchRecord& launch, Visit visit, u64 offset);
  // "the kernel fill, in stream 2"
  std::string description() const;
  // Adds the other's place to a finding.
  void locate(Finding& finding) const;
};

const char* cure_for_stream_race(const Command& one, const Command& other);

// Which commands have used which memory. Kernels leave their accesses in the cells of a Shadow, and
// copies leave their ranges there. Any thread may call it.
class CommandLog {
 public:
  explicit CommandLog(Machine& machine) : machine_(machine) {}

  std::shared_ptr<LaunchRecord> start(const Launch& launch, const Sites& sites);
  // Null if it has been forgotten.
  std::shared_ptr<const LaunchRecord> launch_of(Visit visit) const;
  // False if there is no memory for them.
  bool provide_cells(const Allocation& allocation, u64 generation);

  // Logs one row of a copy or a memset, and reports its race with another stream, if it has one.
  void note_use(const Command& command, const Allocation& allocation, u64 offset, u64 bytes,
                bool writes);
  // A command that `command` does not come after, and whose use of the range conflicts with it.
  std::optional<Conflict> conflict(const Command& command, const Allocation& allocation, u64 offset,
                                   u64 bytes, bool writes) const;

 private:
  u32 oldest_rival_of(const Command& command) const;

  Machine& machine_;
  mutable std::mutex mutex_;
  std::deque<std::shared_ptr<LaunchRecord>> launches_;  // the latest, by their serials
  u64 highest_number_ = 0;
  u64 generation_ = 0;
  u32 next_serial_ = 1;
  std::shared_ptr<std::atomic<u64>> cell_bytes_ = std::make_shared<std::atomic<u64>>();
};

}  // namespace stages::cpu
