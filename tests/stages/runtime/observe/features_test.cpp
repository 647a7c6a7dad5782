#include <gmock/gmock.h>
#include "tests/stages/runtime/observe/marked_lines.hpp"
#include "tests/support/built.hpp"

namespace stages::test {

// Checking and tracing reach into the libraries, the tensor cores, graphs and cooperative launches.
namespace {

class Features : public testing::Test {
 protected:
  Features() { workspace.copy("tests/stages/runtime/observe/data/features.cu"); }

  Built run(const std::string& option, const Words& arguments) const {
    Words words = {"features.cu", "-arch=compute_80", "-lcublas", "-lcufft",
                   "-lcurand",    "--device",         "cpu",      option,
                   "--"};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return build(workspace, words);
  }

  void expect_traces() const {
    const auto product = run("--trace", {"stride", "mended"});
    EXPECT_EQ(product.run->launches.value().at(0).counters.value().at("flops_tensor"),
              2 * 16 * 16 * 16);
    EXPECT_THAT(product.run->trace.value().remarks, testing::IsEmpty());
    EXPECT_EQ(run("--trace", {"branches", "mended"}).run->launches.value().at(0).count, 2);
    EXPECT_THAT(run("--trace", {"beta", "mended"}).run->trace.value().events,
                testing::Contains(testing::AllOf(testing::Field(&Event::name, "cublasSgemm"),
                                                 testing::Field(&Event::side, Side::Device))));
  }

  Workspace workspace;
};

struct FeatureBug {
  std::string name;
  std::string kind;
  std::string says;
};

const FeatureBug kFeatureBugs[] = {
    {"overrun", "out_of_bounds",
     "its argument x, which takes 1028 bytes from offset 0 of the 1024-byte"},
    {"on_host", "host_pointer", "cublasSaxpy reads its argument x"},
    {"beta", "uninitialized_read", "cublasSgemm reads its argument C"},
    {"leading", "call_failed", "must be at least 8"},
    {"triangle", "uninitialized_read", "at offset 16"},
    {"spectrum", "out_of_bounds", "odata, which takes 1032 bytes"},
    {"texture", "call_failed", "cudaCreateTextureObject"},
    {"odd", "call_failed", "the count must be even"},
    {"stride", "misaligned", "leading dimension of 36 bytes"},
    {"small_tile", "out_of_bounds", "at offset 1024 of the 1024-byte"},
    {"half_warp", "barrier_divergence", "only 16 lanes"},
    {"second_barrier", "global_race", "grid.sync() between the two"},
    {"branches", "stream_race", "Make one node depend on the other"}};

TEST_F(Features, EachBugIsNamedAtItsLinesAndIsQuietOnceItIsMended) {
  for (const auto& bug : kFeatureBugs) {
    SCOPED_TRACE(bug.name);
    const auto built = run("--check", {bug.name});
    ASSERT_THAT(built.run.value().findings, testing::Not(testing::IsEmpty())) << built.err;
    const auto& finding = built.run->findings.front();
    EXPECT_EQ(finding.kind, bug.kind);
    EXPECT_THAT(finding.message, testing::HasSubstr(bug.says));
    EXPECT_EQ(lines_of(finding), lines_marked(workspace.read("features.cu"), bug.name));
    const auto mended = run("--check", {bug.name, "mended"});
    EXPECT_THAT(mended.run->findings, testing::IsEmpty()) << mended.err;
    EXPECT_EQ(mended.status, 0);
  }
  expect_traces();
}

}  // namespace

}  // namespace stages::test
