#include "stages/build/head_start.hpp"

#include <chrono>

namespace stages::build {

HeadStart::HeadStart(const plan::Plan& plan, const Step& step, std::function<bool()> wait_for_needs)
    : folder_(plan.folder), wait_for_needs_(std::move(wait_for_needs)) {
  for (const auto& artifact : plan.artifacts) {
    if (std::ranges::contains(step.late_needs, artifact.step)) unfinished_.insert(artifact.path);
  }
}

bool HeadStart::is_unfinished(const fs::path& path) const {
  std::error_code missing;
  return unfinished_.contains(path.filename()) &&
         fs::equivalent(path.parent_path(), folder_, missing);
}

void HeadStart::before(const FileUse& use) {
  if (over_) return;
  // It may be about to read an unfinished file. Pausing it could block the start of other tools,
  // because it may be in the middle of its own start.
  if (use.kind == FileUse::Kind::Unknown) throw Abandoned();
  if (!is_unfinished(use.path)) return;
  const auto start = std::chrono::steady_clock::now();
  finish();
  paused_seconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void HeadStart::finish() {
  if (!std::exchange(over_, true) && !wait_for_needs_()) throw Abandoned();
}

}  // namespace stages::build
