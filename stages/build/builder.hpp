#pragma once

#include <functional>

#include "stages/build/folder.hpp"
#include "stages/plan/plan.hpp"

namespace stages::build {

// Called from the build's threads, one call at a time.
struct Progress {
  std::function<void(const Step&)> started;
  std::function<void(const Step&)> finished;
  // If set, it is called when all steps have succeeded but some disassembly, with the plan as it is
  // then. No call follows it.
  std::function<void(plan::Plan)> only_sass_left;
};

// Runs the steps that the request selects and that are not up to date. It fills in their status
// and time, leaves in plan.artifacts just those that are there and current, and adds its notes.
void run_plan(plan::Plan& plan, const Request& request, OutputFolder& folder,
              const Progress& progress);

// Where an artifact's symbol table goes.
fs::path symbols_name(const Artifact& artifact);

}  // namespace stages::build
