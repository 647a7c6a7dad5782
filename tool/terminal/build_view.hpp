#pragma once

#include <set>
#include <string>

#include "stages/pipeline/pipeline.hpp"

namespace tool {

// A build and its run, as they happen. Warnings and errors always go to stderr.
class BuildView {
 public:
  enum class Mode {
    Steps,    // a line for each
    Explain,  // the narration, once the build is over
    Quiet,    // stdout is the program's; also for subcommands that build on the way
    Json,     // stdout is left alone
  };
  explicit BuildView(Mode mode) : mode_(mode) {}

  stages::pipeline::Observer observer();
  // Says how it ended.
  void finish(const stages::Manifest& manifest);

 private:
  bool narrates() const { return mode_ == Mode::Steps || mode_ == Mode::Explain; }
  void say(std::string_view text);
  void planned(const stages::Manifest& manifest, std::string_view warnings);
  void show_activity(std::string_view text);
  void step_line(const stages::Step& step, std::string_view if_not_done = "not run");
  void warn(std::string_view messages);
  void built(const stages::Manifest& manifest);
  void new_notes(const stages::Manifest& manifest);

  Mode mode_;
  stages::fs::path folder_;
  size_t side_width_ = 0;
  size_t tool_width_ = 0;
  size_t file_width_ = 0;
  size_t notes_shown_ = 0;
  bool activity_shown_ = false;
  bool line_open_ = false;  // the program's last line had no line feed
  std::set<std::string> warned_;
};

// The stage, the tool, its own words and our advice, on stderr.
void print_failure(const stages::Manifest& manifest);

}  // namespace tool
