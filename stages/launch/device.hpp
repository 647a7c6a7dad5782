#pragma once

#include <expected>
#include <string>

#include "stages/build/folder.hpp"
#include "stages/launch/console.hpp"
#include "stages/launch/gpu.hpp"
#include "stages/plan/plan.hpp"

// Where the program runs.
namespace stages::launch {

// The GPU that kernels will run on, or why they will not run on one.
using GpuChoice = std::expected<Gpu, std::string>;

bool wants_run(const plan::Job& job);
// For a build that ran nothing although an option asked for it. Silence would read as a clean
// check.
std::optional<std::string> why_not_run(const plan::Job& job);
// It comes before the plan, because the GPU is the default target.
GpuChoice choose_gpu(const plan::Job& job);
GpuChoice gpu_for(const plan::Driver& driver);
GpuChoice default_gpu();  // for the nvcc on PATH
bool wants_cpu_link(const plan::Job& job, const GpuChoice& gpu);

// Runs the built program, and fills in the manifest's `run` and outcome.
void run_built_program(const plan::Job& job, const plan::Plan& plan, const GpuChoice& gpu,
                       const Console& console, build::OutputFolder& folder, Manifest& manifest);

// What to build for, unless the command names an architecture.
plan::GpuArch target_arch(const Request& request, const GpuChoice& gpu);

}  // namespace stages::launch
