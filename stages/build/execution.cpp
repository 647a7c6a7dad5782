#include "stages/build/execution.hpp"

#include <cstring>

#include "stages/system/limits.hpp"

namespace stages::build {
namespace {

Execution run_watched(const Step& step, const Streams& streams, HeadStart* head_start) {
  Execution result;
  result.watched = watch_file_uses(
      [&](bool can_pause) {
        if (head_start != nullptr && !can_pause) throw HeadStart::Abandoned();
        result.exit = run_process({step.argv, step.cwd, step.env}, streams);
      },
      [&](const FileUse& use) {
        if (head_start != nullptr) head_start->before(use);
        result.reads.note(use);
      });
  if (head_start != nullptr) {
    result.exit.seconds -= head_start->paused_seconds();
    head_start->finish();
  }
  return result;
}

std::string completed_log(std::string log, const Step& step, const Exit& exit) {
  if (log.size() >= limits::kStepLog)
    log += fmt::format("\n[cut at {} MiB]\n", limits::kStepLog / limits::kMebibyte);
  if (exit.signal) {
    log += fmt::format("{} was ended by signal {} ({})\n", step.tool, *exit.signal,
                       strsignal(*exit.signal));
  } else if (!exit.ok() && log.empty()) {
    log = fmt::format("{} ended with status {} and no message\n", step.tool, exit.code);
  }
  return log;
}

}  // namespace

Execution run_tool(const Step& step, HeadStart* head_start, OutputFolder& folder, Hashes& hashes) {
  for (const auto& output : step.outputs) folder.claim(output);
  std::string log;
  const auto to_log = [&](std::string_view text) {
    log += text.substr(0, limits::kStepLog - std::min(limits::kStepLog, log.size()));
  };
  // The linker prints megabytes in small pieces, and the watcher pauses each opening of the file.
  std::string unsaved;
  const auto save = [&] {
    append_file(folder.path() / step.stdout_file, std::exchange(unsaved, ""));
  };
  const auto to_file = [&](std::string_view text) {
    unsaved += text;
    if (unsaved.size() >= limits::kMebibyte) save();
  };
  const bool prints_result = !step.stdout_file.empty();
  auto result = run_watched(
      step, {.out = prints_result ? OutputSink(to_file) : to_log, .err = to_log}, head_start);
  if (prints_result) save();
  folder.write(step.log, completed_log(std::move(log), step, result.exit));

  for (const auto& output : step.outputs) {
    const auto hash = hashes.refresh(folder.path() / output);
    if (result.exit.ok() && !hash.empty()) {
      folder.record(output, hash);
    } else {
      folder.remove(output);
    }
  }
  return result;
}

}  // namespace stages::build
