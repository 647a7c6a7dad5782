#pragma once

#include <future>

#include "stages/build/builder.hpp"
#include "stages/model/manifest.hpp"

// The program does not need its SASS, so it can start while nvdisasm is still at work.
namespace stages::pipeline {

// Like build::run_plan, but returns as soon as only disassembly is left. In that case the result is
// valid, and gives the plan of the finished build.
std::future<plan::Plan> build_all_but_sass(plan::Plan& plan, const Request& request,
                                           build::OutputFolder& folder,
                                           const build::Progress& progress);

// Adds the steps and artifacts that were unfinished when the manifest was made.
void add_late_sass(const plan::Plan& finished, Manifest& manifest);

}  // namespace stages::pipeline
