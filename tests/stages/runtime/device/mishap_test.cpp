// Faults, refusals and endless kernels, all from one build of data/mishaps.cu.

#include <gmock/gmock.h>

#include <csignal>

#include "stages/system/text.hpp"
#include "tests/support/built.hpp"

namespace stages::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Mishaps : public testing::Test {
 protected:
  Mishaps() { workspace.copy("tests/stages/runtime/device/data/mishaps.cu"); }

  static Words arguments(const std::string& mishap, Words options = {}) {
    options.insert(options.end(),
                   {"mishaps.cu", "--until", "run", "-lcuda", "--device", "cpu", "--", mishap});
    return options;
  }
  Built run(const std::string& mishap, const Words& options = {}) const {
    return build(workspace, arguments(mishap, options));
  }
  // "mishaps.cu:11", for the line that holds `text`.
  std::string place_of(std::string_view text) const {
    const auto source = workspace.read("mishaps.cu");
    const auto before = std::string_view(source).substr(0, source.find(text));
    return fmt::format("mishaps.cu:{}:", std::ranges::count(before, '\n') + 1);
  }

  void expect_finding(const std::string& mishap, const std::string& kind,
                      const std::string& severity, const std::string& error) const {
    SCOPED_TRACE(mishap);
    const auto built = run(mishap);
    EXPECT_EQ(built.out(), "started\n" + error);
    EXPECT_EQ(built.status, 0);
    ASSERT_EQ(built.run->findings.size(), 1);
    EXPECT_EQ(built.run->findings[0].kind, kind);
    EXPECT_EQ(built.run->findings[0].severity, severity);
  }

  void expect_refusal(const std::string& mishap, const std::string& what,
                      std::string_view source) const {
    SCOPED_TRACE(mishap);
    const auto built = run(mishap);
    EXPECT_EQ(built.status, 125);
    EXPECT_EQ(built.outcome, Outcome::Unsupported);
    EXPECT_EQ(built.out(), "started\n");
    ASSERT_TRUE(built.failure);
    EXPECT_THAT(built.failure->message, HasSubstr(what));
    EXPECT_THAT(built.failure->message, HasSubstr(place_of(source)));
  }

  void check_faults() const {
    expect_finding("wild", "out_of_bounds", "error", "cudaErrorIllegalAddress\n");
    expect_finding("host_pointer", "host_pointer", "error", "cudaErrorIllegalAddress\n");
    expect_finding("padding", "out_of_bounds", "warning", "cudaSuccess\n");
    EXPECT_THAT(workspace.cudastages(arguments("wild", {"--quiet", "--out", "out"})).err,
                AllOf(HasSubstr("on the CPU"), HasSubstr(place_of("line: store")),
                      HasSubstr("in store"), HasSubstr("400-byte allocation")));
    EXPECT_EQ(run("divide").out(), "started\ncudaSuccess\n");
    EXPECT_EQ(run("dereference").run->signal, SIGSEGV);
    const auto forgetful = run("forgetful");
    EXPECT_EQ(forgetful.out(), "started\n");
    EXPECT_THAT(forgetful.run->findings,
                testing::ElementsAre(testing::Field(&Finding::kind, "lost_output")));
  }

  void check_refusals() const {
    EXPECT_EQ(run("unreached").out(), "started\ncudaSuccess\n");
    expect_refusal("gather", "texture gathering (tld4", "line: gather");
    expect_refusal("graph", "graph API (cudaGraphDebugDotPrint)", "cudaGraphDebugDotPrint");
    expect_refusal("driver", "the driver API (cuInit)", "cuInit");
  }

  void check_endless_kernel() const {
    const auto stopped = run("endless", {"--timeout", "2"});
    EXPECT_EQ(stopped.status, 124);
    ASSERT_EQ(stopped.run->launches->size(), 1);
    EXPECT_EQ(stopped.run->launches->front().kernel, "endless(int volatile*)");

    // As a terminal does it: to the whole process group. The program holds the pipe open, so `cat`
    // ends only if the program does.
    Words shell{"bash", "-c", R"(
      set -m; mkfifo output; "$0" "$@" >output & exec <output
      read line; kill -INT -- -$!; cat; wait $!; echo $line $?)",
                build_path("bin/cudastages")};
    for (const auto& word : arguments("endless", {"--quiet", "--out", "out"}))
      shell.push_back(word);
    EXPECT_EQ(workspace.run(shell).out, "started 130\n");
  }

  Workspace workspace;
};

TEST_F(Mishaps, EachIsNamedWithItsLine) {
  check_faults();
  check_refusals();
  check_endless_kernel();
}

TEST(Refusal, OfWhatTheLibrariesLack) {
  const Workspace workspace;
  workspace.write("random.cu", R"(#include <curand.h>
int main(int count, char**) {
  curandGenerator_t generator;
  curandCreateGenerator(&generator, count > 1 ? CURAND_RNG_QUASI_SOBOL32 : CURAND_RNG_PSEUDO_DEFAULT);
  return curandGeneratePoisson(generator, nullptr, 0, 1);
})");
  const auto routine = build(workspace, {"random.cu", "-lcurand", "--device", "cpu"});
  EXPECT_EQ(routine.status, 125);
  EXPECT_THAT(routine.failure.value().message,
              AllOf(HasSubstr("cuRAND (curandGeneratePoisson)"), HasSubstr("random.cu:5")));
  const auto generator = build(workspace, {"random.cu", "-lcurand", "--device", "cpu", "--", "x"});
  EXPECT_THAT(generator.failure.value().message, HasSubstr("other than XORWOW and Philox"));
}

}  // namespace
}  // namespace stages::test
