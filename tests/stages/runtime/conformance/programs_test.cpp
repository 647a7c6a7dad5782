// Each program of data/programs prints what it printed on a GPU, however it is compiled.

#include <gmock/gmock.h>

#include <cmath>

#include "stages/system/text.hpp"
#include "tests/stages/runtime/conformance/suite.hpp"

namespace stages::test {
namespace {

// A word written VALUE~BOUND is a number that may be off by that much.
bool words_match(std::string_view gpu, std::string_view cpu) {
  if (gpu == cpu) return true;
  if (!gpu.contains('~') || !cpu.contains('~')) return false;
  const auto number = [](std::string_view text) {
    return std::strtod(std::string(text).c_str(), nullptr);
  };
  const double bound = number(gpu.substr(gpu.find('~') + 1));
  return bound > 0 && std::fabs(number(gpu) - number(cpu)) <= bound;
}

// CUDA 13 changed some error codes, so `errors` is recorded for each major version.
std::string recording_of(const std::string& program, const Built& built) {
  if (program != "errors") return read_file(suite_path("data/recorded/" + program + ".txt"));
  const long major = leading_number(built.tools.front().version).value();
  return read_file(suite_path(fmt::format("data/recorded/errors.{}.txt", major)));
}

void expect_as_recorded(const std::string& program, const Built& built) {
  ASSERT_EQ(built.status, 0) << errors_of(built) << built.out();
  const std::string recorded = recording_of(program, built);
  const std::string printed = built.out();
  const auto gpu = split_lines(recorded);
  const auto cpu = split_lines(printed);
  ASSERT_EQ(gpu.size(), cpu.size()) << printed;
  for (std::size_t i = 0; i < gpu.size(); ++i) {
    if (gpu[i] == cpu[i]) continue;
    EXPECT_TRUE(gpu[i].contains('~') &&
                std::ranges::equal(split(gpu[i], ' '), split(cpu[i], ' '), words_match))
        << "GPU: " << gpu[i] << "\nCPU: " << cpu[i];
  }
}

void expect_recorded_output(const std::string& program, Words arguments, bool checks) {
  arguments.push_back(suite_path("data/programs/" + program + ".cu"));
  if (program == "linked") {
    arguments.insert(arguments.end(), {suite_path("data/programs/linked_library.cu"), "-rdc=true"});
  }
  if (program == "children") arguments.emplace_back("-rdc=true");
  if (program.starts_with("blas")) arguments.insert(arguments.end(), {"-lcublas", "-lcublasLt"});
  if (program == "fft") arguments.emplace_back("-lcufft");
  if (program == "generators") arguments.emplace_back("-lcurand");
  const Workspace workspace;
  const Built built = run_on_cpu(workspace, arguments);
  expect_as_recorded(program, built);
  Words compiled = arguments;
  compiled.insert(compiled.end(), {"--tier", "compiled", "--no-check"});
  SCOPED_TRACE("compiled, and then checked");
  expect_as_recorded(program, run_on_cpu(workspace, compiled));
  if (!checks) return;
  arguments.emplace_back("--check");
  const Built checked = run_on_cpu(workspace, arguments);
  EXPECT_THAT(checked.run->findings, testing::IsEmpty()) << checked.err;
  EXPECT_EQ(checked.status, 0);
}

struct Trial {
  std::string program;
  std::string variant;
  Words flags;
};

void PrintTo(const Trial& trial, std::ostream* out) {
  *out << trial.program << '_' << trial.variant;
}

std::vector<Trial> trials() {
  std::vector<Trial> all;
  const auto add = [&](const std::string& variant, const Words& flags, const Words& programs) {
    for (const std::string& program : programs) all.push_back({program, variant, flags});
  };
  add("default", {},
      {"spaces", "warps", "calls", "printing", "linked", "textures", "memory", "streams", "errors",
       "graphs", "graph_errors", "surfaces", "blas", "blas_errors", "blas_lt", "fft",
       "generators"});
  // These take long to compile, and a virtual architecture saves assembling them.
  add("compute_75", {"-arch=compute_75"}, {"mathematics", "random", "algorithms"});
  add("compute_90", {"-arch=compute_90"}, {"groups", "mma", "wmma"});
  add("sm_90", {"-arch=sm_90"}, {"locks", "overlap", "limits", "cooperative", "children"});
  add("h100", {"--gpu-model", "h100"}, {"card"});
  add("compute_120", {"-arch=compute_120"}, {"spaces"});
  add("sm_52", {"-arch=sm_52"}, {"warps"});
  add("debug", {"-G"}, {"spaces", "calls"});
  add("rdc", {"-rdc=true"}, {"calls"});
  add("clang", {"--compiler", "clang"}, {"calls"});
  add("clang_optimised", {"--compiler", "clang", "-O2"}, {"warps"});
  if (const auto found = toolkits(); found.size() > 1) {
    add("second_toolkit", {"--compiler", found[1]},
        {"calls", "streams", "errors", "graphs", "children"});
  }
  return all;
}

class Program : public testing::TestWithParam<Trial> {};
INSTANTIATE_TEST_SUITE_P(Conformance, Program, testing::ValuesIn(trials()),
                         testing::PrintToStringParamName());

TEST_P(Program, PrintsWhatTheGpuPrinted) {
  const auto& [program, variant, flags] = GetParam();
  // Some programs make mistakes on purpose.
  const bool checks = (variant == "default" && !program.ends_with("errors") &&
                       !one_of(program, {"linked", "surfaces"})) ||
                      one_of(program, {"groups", "locks", "mma", "cooperative"});
  expect_recorded_output(program, flags, checks);
}

}  // namespace
}  // namespace stages::test
