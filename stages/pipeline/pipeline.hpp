#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "stages/launch/console.hpp"
#include "stages/model/manifest.hpp"
#include "stages/model/request.hpp"

namespace stages::pipeline {

// How a view follows a build as it goes. Every member may be left empty. Calls come one at a time.
struct Observer {
  std::function<void(const fs::path& folder)> waiting;  // for another run that holds it
  // The plan is made and nothing has run. `warnings` are the driver's own.
  std::function<void(const Manifest&, std::string_view warnings)> planned;
  std::function<void(const Step&)> step_started;
  // `messages` are the tool's warnings; those of a step that failed are in the manifest's failure.
  std::function<void(const Step&, std::string_view messages)> step_finished;
  // The step goes on while the program runs, and its end is not reported.
  std::function<void(const Step&)> step_left_running;
  // The build is over, in success or failure, but for the steps that were left running.
  std::function<void(const Manifest&)> built;
  // What the plain driver would have printed as its result, under -E, -M or `-o -`; and, before
  // `planned`, that there will be one.
  std::function<void(std::string_view)> product;
  std::function<void()> product_coming;

  launch::Console console;
  // All is over. What it returns is saved as report.html, while the folder is still held.
  std::function<std::string(const Manifest&)> page;
};

// What the features say about a build. The pipeline saves it in the manifest.
struct Commentary {
  // The cause and the fix of the manifest's failure; empty if they are not known. `cwd` is where
  // the compiler ran, and paths are given from `typed_in`.
  std::function<std::string(const Manifest&, const fs::path& cwd, const fs::path& typed_in)> advice;
  std::function<std::optional<std::string>(const Manifest&)> note;
  std::function<Explanation(const Manifest&)> explanation;  // only under --explain
};

// Plans, builds and, if the request says so, runs; and writes the manifest that it returns. A step
// that fails is in the manifest. Bad usage and missing tools throw an Error.
Manifest build_and_run(const Request& request, const Commentary& commentary,
                       const Observer& observer = {});

}  // namespace stages::pipeline
