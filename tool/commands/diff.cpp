#include <fmt/ranges.h>

#include "stages/artifacts/listings.hpp"
#include "stages/features/diff/json.hpp"
#include "stages/features/diff/regressions.hpp"
#include "stages/features/diff/request.hpp"
#include "stages/features/explain/commented_build.hpp"
#include "stages/plan/command_line.hpp"
#include "stages/system/text.hpp"
#include "tool/commands/commands.hpp"
#include "tool/page/options.hpp"
#include "tool/terminal/build_view.hpp"
#include "tool/terminal/diff_view.hpp"
#include "tool/terminal/output.hpp"

namespace tool {
namespace {

using stages::Error;
using stages::diff::kLeft;
using stages::diff::kRight;
using stages::formats::Level;

constexpr int kTrouble = 2;

struct DiffSettings {
  stages::Request shared;
  stages::diff::Both<std::optional<std::string>> flags;
  Words pair;
  stages::diff::DiffRequest request;
  DiffDetail detail = DiffDetail::Usual;
  PageChoice page;
  bool json = false;
  bool markdown = false;
};

void add_levels(std::vector<Level>& levels, const std::string& list) {
  for (std::string_view word : stages::split(list, ',')) {
    constexpr std::array kLevels = {Level::Ptx, Level::Sass, Level::Assembly};
    const auto* level = std::ranges::find(kLevels, word, [](Level one) { return name(one); });
    if (level == kLevels.end()) throw Error("--level is ptx, sass or asm, not '{}'", word);
    if (!std::ranges::contains(levels, *level)) levels.push_back(*level);
  }
  std::ranges::sort(levels);
}

void add_regression_kinds(Words& kinds, const std::string& list) {
  using stages::diff::kRegressionKinds;
  for (std::string_view word : stages::split(list, ',')) {
    if (!std::ranges::contains(kRegressionKinds, word)) {
      throw Error("--fail-on takes {}, not '{}'", fmt::join(kRegressionKinds, ", "), word);
    }
    if (!std::ranges::contains(kinds, word)) kinds.emplace_back(word);
  }
  if (kinds.empty()) throw Error("--fail-on needs some of {}", fmt::join(kRegressionKinds, ", "));
}

std::vector<Option> options(DiffSettings& settings) {
  auto& chosen = settings.request.options;
  auto add_flags = [&settings](std::size_t side) {
    return [&settings, side](const std::string& flags) {
      settings.flags[side] = settings.flags[side].value_or("") + " " + flags;
    };
  };
  std::vector<Option> all{
      {"--left", "FLAGS",
       "compiler flags, --arch, --compiler or --compile-db for the left side alone",
       add_flags(kLeft)},
      {"--right", "FLAGS", "the same for the right side", add_flags(kRight)},
      {"--pair", "K1 K2", "compare these two kernels",
       [&](auto& kernel) { settings.pair.push_back(kernel); }},
      {"--rev", "GITREV", "compare that revision (left) with the working tree (right)",
       [&](auto& revision) { settings.request.revision = revision; }},
      {"--level", "ptx|sass|asm", "by default PTX and SASS, or assembly for C and C++",
       [&](auto& list) { add_levels(chosen.levels, list); }},
      {"--kernel", "NAME", "only kernels whose name holds NAME; an exact name wins",
       [&](auto& kernel) { chosen.kernel = kernel; }},
      {"--block", "N", "threads per block, for the occupancy; by default 256",
       [&](auto& threads) {
         const unsigned long block = whole_number("--block", threads, 1);
         if (block > 1024) throw Error("--block {}: a block has at most 1024 threads", block);
         chosen.block = static_cast<int>(block);
       }},
      {"--fail-on", fmt::format("{}", fmt::join(stages::diff::kRegressionKinds, "|")),
       "exit with 1 only for such a regression; join several with commas",
       [&](auto& list) { add_regression_kinds(chosen.fail_on, list); }},
      {"--run", "", "also run both sides on the CPU device; compare counters and output",
       [&](auto&) { settings.request.run = true; }},
      {"--timeout", "S", "with --run: give up on a program after S seconds",
       [&](auto& seconds) { settings.shared.timeout = positive_number("--timeout", seconds); }},
      {"--summary", "", "leave out the instructions",
       [&](auto&) { settings.detail = DiffDetail::Summary; }},
      {"--all", "", "show every difference, however many",
       [&](auto&) { settings.detail = DiffDetail::All; }},
      {"--markdown", "", "write for a pull request", [&](auto&) { settings.markdown = true; }},
      {"--json", "", "print one JSON document", [&](auto&) { settings.json = true; }},
  };
  std::ranges::copy(build_options(settings.shared), std::back_inserter(all));
  std::ranges::copy(page_options(settings.page), std::back_inserter(all));
  return all;
}

// A side's own options replace those of both; its compiler flags come after theirs.
stages::Request side_request(stages::Request request, Words arguments, const std::string& flags) {
  stages::Request own;
  const auto rest = parse({.options = build_options(own)}, stages::split_words(flags));
  if (!rest) throw Error("--left and --right take compiler flags, not --help");
  if (!own.out.empty() || own.jobs != 0 || !rest->program.empty())
    throw Error("--out, -j and -- hold for both sides, so they cannot be in --left or --right");
  if (!own.compile_db.empty()) request.compile_db = own.compile_db;
  if (!own.compiler.empty()) request.compiler = own.compiler;
  if (!own.arches.empty()) request.arches = own.arches;
  if (own.gpu_model != nullptr) request.gpu_model = own.gpu_model;
  arguments.insert(arguments.end(), rest->compiler.begin(), rest->compiler.end());
  request.arguments = std::move(arguments);
  return request;
}

void complete_request(DiffSettings& settings, const Arguments& arguments) {
  auto& request = settings.request;
  if (!arguments.program.empty() && !request.run)
    throw Error("without --run, diff runs no program, so nothing may follow --");
  settings.shared.program_arguments = arguments.program;
  if (settings.json && settings.markdown) throw Error("choose one of --json and --markdown");
  if (settings.pair.size() > 2) throw Error("--pair is given twice");
  if (!settings.pair.empty()) request.options.pair = {settings.pair[0], settings.pair[1]};
  if (request.options.pair && !request.options.kernel.empty())
    throw Error("choose one of --pair and --kernel");

  const stages::plan::CommandLine line(arguments.compiler, settings.shared.cwd);
  const bool two_inputs = line.inputs().size() == 2 && request.revision.empty();
  const bool varied = settings.flags[kLeft] || settings.flags[kRight] || request.options.pair ||
                      !request.revision.empty();
  if (line.inputs().empty() || (!two_inputs && !varied)) {
    throw Error(
        "diff needs two things to compare: two files, or one with --left and --right, --pair or "
        "--rev");
  }
  for (std::size_t side : {kLeft, kRight}) {
    Words words = two_inputs ? line.flags() : line.words();
    if (two_inputs) words.push_back(line.inputs()[side].word);
    request.sides[side] = side_request(settings.shared, words, settings.flags[side].value_or(""));
  }
  request.out = settings.shared.out;
}

int diff(DiffSettings& settings, const Arguments& arguments) {
  try {
    complete_request(settings, arguments);
    const auto comparison = stages::diff::compare(settings.request);
    if (settings.page.write) write_diff_page(settings.request, comparison, settings.page);
    print(settings.json       ? to_json(comparison)
          : settings.markdown ? diff_as_markdown(comparison, settings.detail)
                              : diff_as_text(comparison, settings.detail, terminal_width()));
    return comparison.exit_status();
  } catch (const stages::explain::BuildFailed& failed) {
    const std::string& message = failed.manifest.failure->message;
    check_for_mistyped_option(options(settings), arguments.compiler, message);
    print_error(fmt::format("{} {}\n", paint_error("cudastages:"), printable(failed.what())));
    if (settings.json)
      print(stages::diff::trouble_json(fmt::format("{}: {}", failed.what(), message)));
    BuildView(BuildView::Mode::Json).finish(failed.manifest);
    return kTrouble;
  }
}

}  // namespace

Subcommand diff_command() {
  const auto settings = std::make_shared<DiffSettings>();
  return {
      .name = "diff",
      .synopsis =
          "cudastages diff A B | FILE --left FLAGS --right FLAGS | FILE --pair K1 K2 | FILE --rev "
          "GITREV",
      .about = "Shows what a change did to the PTX and SASS, or to the host assembly.",
      .examples = {"cudastages diff before.cu after.cu -O2",
                   "cudastages diff heat.cu --pair step_global step_shared --summary",
                   "cudastages diff kernel.cu --left '' --right --use_fast_math",
                   "cudastages diff kernel.cu --rev main --fail-on spills,f64 --markdown"},
      .options = options(*settings),
      .run = [settings](const Arguments& arguments) { return diff(*settings, arguments); },
      .trouble_status = kTrouble,
      .trouble_json = stages::diff::trouble_json,
  };
}

}  // namespace tool
