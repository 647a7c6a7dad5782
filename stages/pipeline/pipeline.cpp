#include "stages/pipeline/pipeline.hpp"

#include "stages/artifacts/inventory.hpp"
#include "stages/build/builder.hpp"
#include "stages/build/delivery.hpp"
#include "stages/build/script.hpp"
#include "stages/launch/cpu_index.hpp"
#include "stages/launch/device.hpp"
#include "stages/launch/verdict.hpp"
#include "stages/model/json.hpp"
#include "stages/pipeline/background.hpp"
#include "stages/pipeline/failure.hpp"
#include "stages/plan/cpu_link.hpp"
#include "stages/system/error.hpp"

namespace stages::pipeline {
namespace {

Manifest manifest_of(const plan::Plan& plan) {
  return {.folder = plan.folder,
          .outcome = plan.failure ? Outcome::BuildFailed : Outcome::Built,
          .tools = plan.tools,
          .command = plan.command,
          .added_flags = plan.added_flags,
          .system_folders = plan.system_folders,
          .steps = plan.steps,
          .artifacts = plan.failure ? std::vector<Artifact>() : plan.artifacts,
          .notes = plan.notes,
          .failure = plan.failure};
}

// Reading a few artifacts that were up to date must not replace the record of the whole build.
bool ran_no_step(const Request& request, const plan::Plan& plan) {
  const auto ran = [](const Step& step) {
    return step.status == Status::Ran || step.status == Status::Failed;
  };
  return !request.only.empty() && !plan.failure && std::ranges::none_of(plan.steps, ran) &&
         fs::exists(plan.folder / build::kManifestName);
}

// The narration and the page quote the SASS, and nvdisasm would disturb the times of a trace.
bool can_run_before_sass(const plan::Job& job, const plan::Plan& plan, const Observer& observer) {
  return launch::wants_run(job) && !job.request.explain && !job.request.trace && !observer.page &&
         std::ranges::contains(plan.artifacts, Kind::Executable, &Artifact::kind);
}

// The result is valid if some steps were left running.
std::future<plan::Plan> build_steps(const plan::Job& job, plan::Plan& plan,
                                    build::OutputFolder& folder, const Observer& observer) {
  const auto finished = [&](const Step& step) {
    const bool silent = step.optional || step.status == Status::Failed;
    if (observer.step_finished)
      observer.step_finished(step, silent ? "" : messages_of(job, plan.folder, step));
  };
  const build::Progress progress{.started = observer.step_started, .finished = finished};
  std::future<plan::Plan> rest;
  if (can_run_before_sass(job, plan, observer)) {
    rest = build_all_but_sass(plan, job.request, folder, progress);
  } else {
    build::run_plan(plan, job.request, folder, progress);
  }
  for (const auto& step : plan.steps) {
    if (rest.valid() && step.status == Status::Skipped && observer.step_left_running)
      observer.step_left_running(step);
  }
  if (!ran_no_step(job.request, plan)) build::write_script(plan, folder);
  const auto failed = [](const Step& step) {
    return step.status == Status::Failed && !step.optional;
  };
  if (std::ranges::none_of(plan.steps, failed)) build::deliver(plan, folder);
  return rest;
}

bool prints_a_product(const plan::Plan& plan) {
  return std::ranges::contains(plan.deliveries, fs::path(), &plan::Delivery::destination);
}

void print_products(const plan::Plan& plan, const Observer& observer) {
  for (const auto& delivery : plan.deliveries) {
    if (delivery.destination.empty() && observer.product &&
        plan.artifact(delivery.artifact) != nullptr)
      observer.product(read_file(plan.folder / delivery.artifact));
  }
}

Manifest with_page(Manifest manifest, const Observer& observer, build::OutputFolder& folder) {
  if (!observer.page) return manifest;
  folder.write(build::kPageName, observer.page(manifest));
  manifest.notes.push_back("wrote " + path_from_here(folder.path() / build::kPageName).string());
  folder.write(build::kManifestName, to_json(manifest));
  return manifest;
}

}  // namespace

Manifest build_and_run(const Request& request, const Commentary& commentary,
                       const Observer& observer) {
  const plan::Job job(request);
  const auto gpu = launch::choose_gpu(job);
  auto plan = plan::make_plan(job, launch::target_arch(request, gpu));
  if (launch::wants_cpu_link(job, gpu)) plan::add_cpu_link(plan);
  if (observer.product_coming && prints_a_product(plan)) observer.product_coming();
  if (observer.planned) observer.planned(manifest_of(plan), plan.warnings);

  build::OutputFolder folder(plan.folder, [&] {
    if (observer.waiting) observer.waiting(plan.folder);
  });
  if (observer.page) folder.check_free(build::kPageName);
  auto rest = plan.failure ? std::future<plan::Plan>() : build_steps(job, plan, folder, observer);
  auto manifest = manifest_of(plan);
  artifacts::save_symbols(manifest, folder);
  artifacts::list_kernels(manifest);
  find_failure(job, commentary, manifest);
  if (const auto reason = commentary.note(manifest)) manifest.notes.push_back(*reason);
  const bool runs = !manifest.failure && launch::wants_run(job) &&
                    !manifest.artifacts_of(Kind::Executable).empty();
  if (const auto reason = launch::why_not_run(job); reason && !runs && !manifest.failure)
    manifest.notes.push_back(*reason);
  if (request.explain) manifest.explanation = commentary.explanation(manifest);
  if (!ran_no_step(request, plan)) folder.write(build::kManifestName, to_json(manifest));
  if (observer.built) observer.built(manifest);
  if (manifest.failure) return with_page(std::move(manifest), observer, folder);

  print_products(plan, observer);
  launch::write_cpu_index(manifest, folder);
  if (runs) {
    auto without_run = manifest;
    try {
      launch::run_built_program(job, plan, gpu, observer.console, folder, manifest);
    } catch (
        ...) {  // a run that is refused or interrupted still leaves the record of a whole build
      if (rest.valid()) {
        add_late_sass(rest.get(), without_run);
        folder.write(build::kManifestName, to_json(without_run));
      }
      throw;
    }
    if (rest.valid()) add_late_sass(rest.get(), manifest);
    launch::judge_run(request, manifest);
    folder.write(build::kManifestName, to_json(manifest));
  }
  return with_page(std::move(manifest), observer, folder);
}

}  // namespace stages::pipeline
