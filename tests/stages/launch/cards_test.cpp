#include <gmock/gmock.h>
#include "stages/system/environment.hpp"
#include "stages/system/text.hpp"
#include "tests/support/built.hpp"

namespace stages::test {

// Which card the CPU device describes, and where a real card's libraries come from.
namespace {

using testing::HasSubstr;

TEST(GpuModel, ChoosesTheCardAndItsArchitecture) {
  const Workspace workspace;
  workspace.write("card.cu", R"(#include <cstdio>
__global__ void show() { printf("%d\n", __CUDA_ARCH_LIST__); }
int main() {
  cudaDeviceProp card;
  cudaGetDeviceProperties(&card, 0);
  printf("%s %d%d %d ", card.name, card.major, card.minor, card.multiProcessorCount);
  show<<<1, 1>>>();
  return cudaDeviceSynchronize();
})");
  EXPECT_EQ(build(workspace, {"card.cu", "--gpu-model", "rtx4090"}).out(),
            "cudastages CPU device 89 128 890\n");
  EXPECT_EQ(build(workspace, {"card.cu", "-arch=compute_80", "--device", "cpu"}).out(),
            "cudastages CPU device 80 108 800\n");
  EXPECT_EQ(build(workspace, {"card.cu", "-arch=compute_80", "--gpu-model", "h100"}).out(),
            "cudastages CPU device 90 132 800\n");
  EXPECT_THAT(
      workspace.cudastages({"card.cu", "-arch=compute_80", "--gpu-model", "t4", "--out", "out"})
          .err,
      HasSubstr("cannot run code that was built for"));
  EXPECT_THAT(workspace.cudastages({"card.cu", "--gpu-model", "h10"}).err, HasSubstr("h100"));
}

TEST(GpuLibraries, AProgramThatOnlyLinksOneStillRuns) {
  const Workspace workspace;
  workspace.write("idle.cu", "int main() { return 42; }\n");
  EXPECT_EQ(build(workspace, {"idle.cu", "-lcufft", "--device", "cpu"}).status, 42);
}

// The stand-in for conda installs the link stub, which is enough for a program to start.
TEST(GpuLibraries, AreFetchedOnceWhenAGpuFirstNeedsThem) {
  const Workspace workspace;
  workspace.write("fft.cu",
                  "#include <cufft.h>\nint main(int n, char**) { return n > 1 ? "
                  "cufftDestroy(0) : 42; }\n");
  const auto conda = [&](const std::string& last) {
    workspace.script("bin/micromamba", R"(echo "$*" >>"$HOME/calls"
mkdir -p "$5/targets/any/lib"
)" + last);
  };
  const auto run = [&] {
    return capture({{build_path("bin/cudastages"), "fft.cu", "-lcufft", "--run-with", "env"},
                    workspace.root(),
                    {{"HOME", workspace.root()},
                     {"XDG_CACHE_HOME", ""},
                     {"PATH", fmt::format("{}:{}", workspace.path("bin").string(),
                                          environment_variable("PATH"))}}});
  };
  conda("echo no network >&2; exit 1");
  const auto failed = run();
  if (failed.exit.code == 42) GTEST_SKIP() << "this machine has cuFFT";
  EXPECT_THAT(failed.err,
              testing::AllOf(HasSubstr("could not fetch libcufft"), HasSubstr("no network")));
  conda(
      R"sh(cp "$(dirname "$(command -v nvcc)")"/../targets/*/lib/stubs/libcufft.so "$5/targets/any/lib/libcufft.so.11")sh");
  EXPECT_EQ(run().exit.code, 42);
  EXPECT_EQ(run().exit.code, 42);
  const auto calls = workspace.read("calls");
  EXPECT_THAT(split_lines(calls),
              testing::AllOf(testing::SizeIs(2),
                             testing::Each(HasSubstr("--channel conda-forge libcufft="))));
}

}  // namespace

}  // namespace stages::test
