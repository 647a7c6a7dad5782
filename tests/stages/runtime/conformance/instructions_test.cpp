// Every instruction form of forms.sh gives what it gave on a GPU.

#include <gmock/gmock.h>

#include "stages/system/text.hpp"
#include "tests/stages/runtime/conformance/suite.hpp"
#include "tests/stages/runtime/conformance/tolerance.hpp"

namespace stages::test {
namespace {

struct Row {
  std::string_view form;
  std::vector<std::string_view> values;

  explicit Row(std::string_view line)
      : form(line.substr(0, line.find('\t'))), values(split(line.substr(form.size() + 1), ' ')) {}
};

void compare_form(const Row& inputs, const Row& gpu, const Row& cpu) {
  ASSERT_EQ(gpu.values.size(), cpu.values.size()) << gpu.form;
  int wrong = 0;
  std::string examples;
  for (std::size_t i = 0; i < gpu.values.size(); ++i) {
    if (gpu.values[i] == cpu.values[i]) continue;
    if (is_tolerated(gpu.form, inputs.values[i], gpu.values[i], cpu.values[i])) continue;
    if (++wrong > 4) continue;
    examples +=
        fmt::format("\n  of {}: GPU {}, CPU {}", inputs.values[i], gpu.values[i], cpu.values[i]);
  }
  if (wrong > 0) ADD_FAILURE() << gpu.form << " differs in " << wrong << " cases" << examples;
}

void compare(std::string_view recorded, std::string_view computed) {
  const auto gpu = split_lines(recorded);
  const auto cpu = split_lines(computed);
  ASSERT_GT(gpu.size(), 2000);
  ASSERT_EQ(gpu.size(), cpu.size()) << "After changing the forms, record them again.";
  Row inputs(gpu[0]);
  for (std::size_t i = 0; i < gpu.size(); ++i) {
    if (gpu[i].starts_with("inputs ")) {
      ASSERT_TRUE(gpu[i] == cpu[i]) << "After changing the cases, record them again.";
      inputs = Row(gpu[i]);
    } else if (gpu[i] != cpu[i]) {
      ASSERT_EQ(Row(gpu[i]).form, Row(cpu[i]).form)
          << "After changing the forms, record them again.";
      compare_form(inputs, Row(gpu[i]), Row(cpu[i]));
    }
  }
}

TEST(Conformance, InstructionsMatchTheGpuInEachTierAndWithoutAvx2) {
  const Workspace workspace;
  workspace.write("forms.inc", workspace.must_run({suite_path("forms.sh")}));
  workspace.must_run({"cmake", "-E", "tar", "xf", suite_path("data/recorded/instructions.tar.xz")});
  const std::string recorded = workspace.read("instructions.txt");

  const auto run = [&](const char* tier, const char* tunables) {
    SCOPED_TRACE(fmt::format("{} {}", tier, tunables));
    setenv("GLIBC_TUNABLES", tunables, 1);
    const Built built = run_on_cpu(workspace, {suite_path("data/instructions/evaluate.cu"), "-I.",
                                               "-arch=compute_90", "--no-check", "--tier", tier});
    unsetenv("GLIBC_TUNABLES");
    EXPECT_EQ(built.status, 0) << errors_of(built);
    compare(recorded, built.out());
    return built.out();
  };
  run("interpreter", "glibc.cpu.hwcaps=-AVX2");
  // Against the interpreter, approximate forms get no tolerance.
  const std::string interpreted = run("interpreter", "");
  const std::string compiled = run("compiled", "");
  for (const auto [one, other] : std::views::zip(split_lines(interpreted), split_lines(compiled))) {
    const std::string_view form = one.substr(0, one.find('\t'));
    EXPECT_TRUE(one == other || (form.contains(".f64") && !form.contains("approx"))) << form;
  }
}

TEST(Conformance, OnlyApproximateFormsAreToleratedAndOnlyWithinTheirBound) {
  EXPECT_FALSE(is_tolerated("div.rn.f32 d, a, b", "3f800000,40400000", "3eaaaaab", "3eaaaaaa"));
  EXPECT_TRUE(is_tolerated("div.full.f32 d, a, b", "3f800000,40400000", "3eaaaaab", "3eaaaaa9"));
  EXPECT_FALSE(is_tolerated("div.full.f32 d, a, b", "3f800000,40400000", "3eaaaaab", "3eaaaaa8"));
  EXPECT_FALSE(is_tolerated("sin.approx.f32 d, a", "7f800000", "7fffffff", "0"));
  EXPECT_FALSE(is_tolerated("ex2.approx.f16x2 d, a", "0", "3c003c00", "3c043c00"));
}

}  // namespace
}  // namespace stages::test
