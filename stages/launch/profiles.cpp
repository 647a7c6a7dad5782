#include "stages/launch/profiles.hpp"

#include <algorithm>

#include "stages/analysis/occupancy.hpp"
#include "stages/launch/field.hpp"
#include "stages/model/step.hpp"
#include "stages/system/files.hpp"
#include "stages/system/text.hpp"

namespace stages::launch {
namespace {

using protocol::Record;

// A launch has them all, so that 0 means none and not "not measured".
constexpr const char* kCounters[] = {"warp_instructions",
                                     "active_lanes",
                                     "global_load_requests",
                                     "global_load_sectors",
                                     "global_load_ideal_sectors",
                                     "global_store_requests",
                                     "global_store_sectors",
                                     "global_store_ideal_sectors",
                                     "shared_load_requests",
                                     "shared_load_wavefronts",
                                     "shared_load_ideal_wavefronts",
                                     "shared_store_requests",
                                     "shared_store_wavefronts",
                                     "shared_store_ideal_wavefronts",
                                     "atomics",
                                     "texture_fetches",
                                     "flops_f16",
                                     "flops_f32",
                                     "flops_f64",
                                     "flops_tensor"};

LineProfile& line_of(const Record& record, Launch& launch) {
  const Location location{record[2], int(number(record[3]))};
  const auto place = std::ranges::lower_bound(launch.lines, location, {}, &LineProfile::location);
  if (place != launch.lines.end() && place->location == location) return *place;
  return *launch.lines.insert(place, {.location = location});
}

void add_counts(const Record& record, Launch& launch) {
  if (!launch.counters) {
    launch.counters.emplace();
    for (const auto* name : kCounters) launch.counters->emplace(name, 0);
  }
  auto& line = line_of(record, launch);
  for (size_t at = 4; at + 1 < record.size(); at += 2) {
    line.counters[record[at]] += number(record[at + 1]);
    (*launch.counters)[record[at]] += number(record[at + 1]);
  }
}

// Each record covers a stretch of the run. Those that describe the same kind of access add up.
void add_costliest(const Record& record, Launch& launch) {
  Costliest access{.stores = record[5] == "store",
                   .bytes = unsigned(number(record[6])),
                   .requests = number(record[7]),
                   .cost = number(record[8]),
                   .ideal = number(record[9]),
                   .stride = leading_number(record[10])};
  auto& line = line_of(record, launch);
  auto& known = record[4] == "global" ? line.global : line.shared;
  if (known && known->stores == access.stores && known->bytes == access.bytes &&
      known->stride == access.stride) {
    known->requests += access.requests;
    known->cost += access.cost;
    known->ideal += access.ideal;
  } else if (!known || access.waste() > known->waste()) {
    known = access;
  }
}

struct Placement {
  std::string arch;
  formats::Resources resources;
};

// The CPU device takes the place of the newest architecture that was built for.
Placement as_built(const Launch& launch, const Manifest& manifest) {
  Placement placement;
  for (const auto& kernel : manifest.kernels) {
    if (kernel.mangled == launch.mangled && kernel.registers &&
        arch_number(kernel.arch) > arch_number(placement.arch)) {
      placement = {kernel.arch, {.registers = kernel.registers}};
    }
  }
  return placement;
}

class Sources {
 public:
  std::string line_at(const Location& location) {
    const auto [file, is_new] = lines_.try_emplace(location.file);
    if (is_new && fs::is_regular_file(location.file)) {
      const auto text = read_file(location.file);
      for (const auto line : split_lines(text)) file->second.emplace_back(trim(line));
    }
    const auto& lines = file->second;
    return location.line > 0 && size_t(location.line) <= lines.size() ? lines[location.line - 1]
                                                                      : "";
  }

 private:
  std::map<fs::path, std::vector<std::string>> lines_;
};

}  // namespace

void read_profiles(std::span<const Record> records, const std::map<std::string, Launch*>& launches,
                   const Manifest& manifest) {
  std::map<Launch*, Placement> placements;
  for (const auto& [id, launch] : launches) placements[launch] = as_built(*launch, manifest);
  for (const Record& record : records) {
    if (record.size() < 3 || !launches.contains(record[1])) continue;
    Launch& launch = *launches.at(record[1]);
    Placement& placement = placements[&launch];
    if (record[0] == "shared") placement.resources.shared_bytes = leading_number(record[2]);
    if (record.size() < 4) continue;
    if (record[0] == "line") add_counts(record, launch);
    if (record[0] == "costliest" && record.size() >= 11) add_costliest(record, launch);
    if (record[0] == "time" && number(record[2]) > 0)
      launch.seconds = double(number(record[3])) / 1e9;
    if (record[0] == "machine_code") {
      placement.arch = record[2];
      placement.resources.registers = leading_number(record[3]);
    }
  }
  Sources sources;
  for (const auto& [launch, placement] : placements) {
    const auto threads = int(launch->block[0] * launch->block[1] * launch->block[2]);
    const auto occupancy = analysis::occupancy(placement.arch, placement.resources, threads);
    if (occupancy && occupancy->warps > 0) launch->occupancy = occupancy->share();
    for (auto& line : launch->lines) line.text = sources.line_at(line.location);
  }
}

}  // namespace stages::launch
