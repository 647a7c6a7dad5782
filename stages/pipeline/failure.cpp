#include "stages/pipeline/failure.hpp"

#include "stages/artifacts/inventory.hpp"
#include "stages/formats/cubin/resource_log.hpp"
#include "stages/plan/database.hpp"
#include "stages/system/error.hpp"
#include "stages/system/text.hpp"

namespace stages::pipeline {
namespace {

// A file of kernels is ordinary input. Only the linker can tell, since main may be in a library.
bool lacks_main(const plan::Job& job, const Manifest& manifest, const Step& step,
                std::string_view messages) {
  const bool says_so = messages.contains("reference to `main'") ||
                       messages.contains("reference to 'main'") ||
                       messages.contains("undefined symbol: main\n");
  return step.stage == Stage::Link && says_so && !job.line.output() &&
         !artifacts::objects_define(manifest, "main");
}

void find_failed_step(const plan::Job& job, Manifest& manifest) {
  bool no_main = false;
  for (auto& step : manifest.steps) {
    if (step.status != Status::Failed || manifest.failure) continue;
    const auto messages = messages_of(job, manifest.folder, step);
    if (step.optional) {
      manifest.notes.push_back(note_on_optional_step(step));
    } else if (lacks_main(job, manifest, step, messages)) {
      step.status = Status::Skipped;
      no_main = true;
    } else {
      manifest.outcome = Outcome::BuildFailed;
      manifest.failure = {.stage = step.stage,
                          .tool = step.tool,
                          .message = std::string(trim(messages)),
                          .step = step.id};
    }
  }
  if (no_main)
    manifest.notes.emplace_back(
        "there is no main(), so there is no program to link or run; everything before the link is "
        "saved");
}

// A file of a larger project seldom builds without the project's flags.
void point_to_database(const plan::Job& job, Manifest& manifest) {
  const auto& request = job.request;
  if (job.line.inputs().size() != 1 || manifest.failure->stage != Stage::Preprocess) return;
  if (request.borrowed) {
    const auto& message = manifest.failure->message;
    if (message.contains("No such file") || message.contains("file not found"))
      manifest.notes.emplace_back("if the project generates that header, build the project first");
    return;
  }
  if (const auto folder =
          plan::database_near(request.cwd, request.cwd / job.line.inputs().front().word)) {
    manifest.notes.push_back("to build this file with its project's flags, add --compile-db " +
                             shell_quote(folder->native()));
  }
}

// Trouble in finding advice must not hide the compiler's own message.
void add_advice(const Request& request, const Commentary& commentary, Manifest& manifest) {
  try {
    manifest.failure->advice = commentary.advice(
        manifest, request.cwd, request.borrowed ? fs::current_path() : request.cwd);
  } catch (const std::runtime_error& error) {
    manifest.notes.push_back(fmt::format("there is no advice, because: {}", cause_of(error)));
  }
}

}  // namespace

std::string messages_of(const plan::Job& job, const fs::path& folder, const Step& step) {
  const auto log = read_file(folder / step.log);
  const auto verbose = [](const auto& value) { return value.contains("-v"); };
  const bool asked =
      job.line.has({"-res-usage", "--resource-usage"}) ||
      std::ranges::any_of(
          job.line.values({"-Xptxas", "--ptxas-options", "-Xnvlink", "-Xcuda-ptxas"}), verbose);
  return asked ? log : formats::without_resource_lines(log);
}

std::string note_on_optional_step(const Step& failed) {
  return fmt::format("{} could not make {}; see {}", failed.tool, failed.outputs.front().string(),
                     failed.log.string());
}

void find_failure(const plan::Job& job, const Commentary& commentary, Manifest& manifest) {
  find_failed_step(job, manifest);
  if (!manifest.failure) return;
  add_advice(job.request, commentary, manifest);
  point_to_database(job, manifest);
}

}  // namespace stages::pipeline
