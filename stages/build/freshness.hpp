#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>

#include "stages/build/folder.hpp"
#include "stages/build/hashes.hpp"
#include "stages/build/reads.hpp"
#include "stages/plan/plan.hpp"

namespace stages::build {

// Decides whether a step's outputs can stand. After a step has run we keep a record of its command,
// its environment and every path that it read or looked for. It is fresh while all of them are the
// same. A step without a record always runs.
class Freshness {
 public:
  Freshness(const plan::Plan& plan, const OutputFolder& folder, Hashes& hashes);

  // The paths that `ignored` accepts are not looked at.
  bool fresh(const Step& step, const std::function<bool(const fs::path&)>& ignored = {});
  void forget(const Step& step) const;
  // Keeps no record unless `reads` is all that the result depends on.
  void remember(const Step& step, const Reads& reads);

 private:
  fs::path record_file(const Step& step) const;
  std::string command_hash(const Step& step) const;
  bool is_own_file(const Step& step, const std::string& path) const;
  bool unchanged(std::string_view entry);
  bool holds(const std::string& file, const std::string& word);
  bool source_mentions(const Step& step, const Reads& reads, const std::string& macro);

  const plan::Plan& plan_;
  const OutputFolder& folder_;
  Hashes& hashes_;
  std::mutex mutex_;
  std::map<std::array<std::string, 3>, bool> searches_;  // by file, its stamp, and word
};

}  // namespace stages::build
