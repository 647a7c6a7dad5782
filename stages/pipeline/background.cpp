#include "stages/pipeline/background.hpp"

#include "stages/pipeline/failure.hpp"

namespace stages::pipeline {
namespace {

// `so_far` gets the plan when only disassembly is left, or nothing if that moment never comes.
plan::Plan build_and_tell(plan::Plan plan, const Request& request, build::OutputFolder& folder,
                          build::Progress progress,
                          std::promise<std::optional<plan::Plan>> so_far) {
  bool told = false;
  const auto tell = [&](std::optional<plan::Plan> state) {
    if (!std::exchange(told, true)) so_far.set_value(std::move(state));
  };
  progress.only_sass_left = tell;
  try {
    build::run_plan(plan, request, folder, progress);
  } catch (...) {
    tell(std::nullopt);
    throw;
  }
  tell(std::nullopt);
  return plan;
}

}  // namespace

std::future<plan::Plan> build_all_but_sass(plan::Plan& plan, const Request& request,
                                           build::OutputFolder& folder,
                                           const build::Progress& progress) {
  std::promise<std::optional<plan::Plan>> promised;
  auto so_far = promised.get_future();
  auto finished = std::async(std::launch::async, build_and_tell, plan, std::cref(request),
                             std::ref(folder), progress, std::move(promised));
  auto state = so_far.get();
  plan = state ? std::move(*state) : finished.get();
  return finished;
}

void add_late_sass(const plan::Plan& finished, Manifest& manifest) {
  for (auto&& [step, done] : std::views::zip(manifest.steps, finished.steps)) {
    if (step.status != Status::Skipped) continue;
    step = done;
    if (step.status == Status::Failed) manifest.notes.push_back(note_on_optional_step(step));
  }
  auto artifacts = finished.artifacts;
  for (auto& artifact : artifacts) {
    if (const auto* known = manifest.artifact(artifact.path)) artifact = *known;
  }
  manifest.artifacts = std::move(artifacts);
}

}  // namespace stages::pipeline
