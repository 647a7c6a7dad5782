#pragma once

#include <functional>
#include <set>
#include <string>

#include "stages/plan/plan.hpp"
#include "stages/system/file_watch.hpp"

namespace stages::build {

// The time between a step's start and the end of its late needs. Its tool is paused when it first
// asks for a file of theirs, so it reads exactly what it would have read had it started after them.
class HeadStart {
 public:
  // Thrown to end a tool that cannot go on safely. Nothing that it did counts.
  struct Abandoned {};

  // `wait_for_needs` returns whether the needs succeeded.
  HeadStart(const plan::Plan& plan, const Step& step, std::function<bool()> wait_for_needs);

  // Whether the path names a file that the late needs have yet to write.
  bool is_unfinished(const fs::path& path) const;
  // Call before the tool uses a file.
  void before(const FileUse& use);
  // Call when the tool has ended.
  void finish();
  double paused_seconds() const { return paused_seconds_; }

 private:
  fs::path folder_;
  std::set<fs::path> unfinished_;
  std::function<bool()> wait_for_needs_;
  bool over_ = false;
  double paused_seconds_ = 0;
};

}  // namespace stages::build
