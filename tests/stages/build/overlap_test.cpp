#include <gmock/gmock.h>

#include "stages/model/json.hpp"
#include "tests/support/built.hpp"

// Steps that start before their needs have ended, and a run that starts before the SASS is saved.
namespace stages::test {
namespace {

using testing::Contains;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// The module id is made from the first external function, and is part of the kernel's name.
constexpr std::string_view kNamedByModule = R"(
#include <cstdio>
namespace {
__global__ void speak() { printf("kernel\n"); }
}
#ifndef __CUDA_ARCH__
int first_function() { return 1; }
#endif
int main() {
  speak<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
)";

// wait_for FILE gives up after 30 s, so that a build which does not overlap fails and does not
// hang.
constexpr std::string_view kWaitFor = R"sh(
wait_for() {
  for _ in $(seq 3000); do [ -e "$1" ] && return; sleep 0.01; done
  exit 1
}
)sh";

class Overlap : public testing::TestWithParam<fs::path> {
 protected:
  void SetUp() override { workspace.write("k.cu", kNamedByModule); }

  static Words with_options(Words words) {
    words.insert(words.end(), {"k.cu", "--compiler", GetParam(), "--device", "cpu"});
    return words;
  }
  Built build_with(Words words) const { return build(workspace, with_options(std::move(words))); }

  // Writes an nvcc whose plan calls a script in place of each tool named. The script runs its
  // lines, and then the real tool.
  Words with_scripts(const std::map<std::string, std::string>& lines_by_tool) const {
    std::string edits;
    for (const auto& [tool, lines] : lines_by_tool) {
      const auto* folder = tool == "cicc" ? "$CICC_PATH/" : "";
      const auto script = workspace.script(
          "tools/" + tool, fmt::format("{}{}\n\"{}{}\" \"$@\"", kWaitFor, lines, folder, tool));
      edits += fmt::format(R"( -e 's|^#\$ [^ ]*{}"* |#$ {} |')", tool, script.string());
    }
    const auto nvcc = workspace.script(
        "nvcc",
        fmt::format("[ \"$1\" = --dryrun ] || exec {0} \"$@\"\n{0} \"$@\" 2>&1 | sed{1} >&2",
                    GetParam().string(), edits));
    return {"k.cu", "--compiler", nvcc, "--device", "cpu", "-j", "2"};
  }

  Workspace workspace;
};
INSTANTIATE_TEST_SUITE_P(Toolkits, Overlap, testing::ValuesIn(toolkits()));

TEST_P(Overlap, EveryArtifactIsThatOfOneStepAtATime) {
  for (const auto* arches : {"sm_75", "sm_75,sm_80"}) {
    const auto serial = build_with({"--arch", arches, "-j", "1"});
    fs::remove_all(serial.folder);
    const auto overlapped = build_with({"--arch", arches, "-j", "8"});
    EXPECT_EQ(overlapped.out(), "kernel\n") << overlapped.err;
    ASSERT_EQ(overlapped.artifacts.size(), serial.artifacts.size());
    for (const auto& [ours, theirs] : std::views::zip(overlapped.artifacts, serial.artifacts)) {
      EXPECT_EQ(ours.hash, theirs.hash) << ours.path;
      EXPECT_EQ(ours.symbols, theirs.symbols);
    }
    EXPECT_THAT(build_with({"--arch", arches, "-j", "8"}).tools_with(Status::Ran), IsEmpty());
    fs::remove_all(serial.folder);
  }
}

TEST_P(Overlap, CiccStartsBeforeTheModuleIdIsWrittenAndIsPausedUntilThen) {
  const auto built =
      build(workspace,
            with_scripts({{"cudafe++", "wait_for started; sleep 1"}, {"cicc", "touch started"}}));
  ASSERT_EQ(built.status, 0) << built.err;
  EXPECT_THAT(built.text(Kind::Ptx), HasSubstr(workspace.read("out/k.module_id")));
  EXPECT_EQ(built.out(), "kernel\n");
}

// cicc's own source stays the same, and yet the kernel gets another name.
TEST_P(Overlap, ANewModuleIdRedoesCiccAndAnotherHostEditDoesNot) {
  const auto old_ptx = build_with({"-j", "8"}).text(Kind::Ptx);
  edit(workspace.path("k.cu"), "return 1", "return 2");
  EXPECT_THAT(build_with({"-j", "8"}).tools_with(Status::Cached), Contains("cicc"));
  edit(workspace.path("k.cu"), "first_function", "other_function");
  const auto renamed = build_with({"-j", "8"});
  EXPECT_NE(renamed.text(Kind::Ptx), old_ptx);
  EXPECT_EQ(renamed.out(), "kernel\n");
}

TEST_P(Overlap, AnErrorIsReportedOnceAndLeavesNothingOfTheStepsThatStartedEarly) {
  const std::map<std::string, std::string> mistakes{
      {"cudafe++", "int broken = missing;"},
      {"ptxas", "__global__ void broken() { asm(\"missing;\"); }"},
      {"ld", "int missing(); int broken = missing();"}};
  for (const auto& [tool, mistake] : mistakes) {
    workspace.write("k.cu", kNamedByModule);
    ASSERT_EQ(build_with({"-j", "8"}).status, 0);
    workspace.write("k.cu", std::string(kNamedByModule) + mistake);
    const auto built = build_with({"-j", "8"});
    EXPECT_EQ(built.tools_with(Status::Failed), Words{tool});
    EXPECT_THAT(built.notes, IsEmpty());
    EXPECT_FALSE(fs::exists(built.folder / "k.cpu"));
    EXPECT_EQ(fs::exists(built.folder / "k.s"), tool == "ld");
  }
}

// Each link waits until the other has started.
TEST_P(Overlap, TheTwoLinksRunAtTheSameTime) {
  const auto compiler = workspace.script("host/g++", std::string(kWaitFor) + R"(
case "$*" in
*libcudastages_cpu*) touch cpu; wait_for gpu ;;
*cudart_static*) touch gpu; wait_for cpu ;;
esac
exec g++ "$@")");
  const auto built = build_with({"-j", "2", "-ccbin", compiler});
  ASSERT_EQ(built.status, 0) << built.err;
  EXPECT_TRUE(fs::exists(workspace.path("cpu")));
}

// nvdisasm is looked for beside ptxas. This one waits for the program to run.
class LateSass : public Overlap {
 protected:
  Captured run_with_nvdisasm(std::string_view lines) const {
    workspace.write("k.cu",
                    "#include <cstdio>\n__global__ void idle() {}\n"
                    "int main() { fopen(\"ran\", \"w\"); puts(\"last\"); }\n");
    workspace.script("tools/nvdisasm", fmt::format("{}wait_for ran\n{}", kWaitFor, lines));
    auto words = with_scripts({{"ptxas", ""}});
    words.insert(words.end(), {"--out", "out"});
    return workspace.cudastages(words);
  }
  Manifest saved() const { return manifest_from_json(workspace.read("out/manifest.json")).value(); }
};
INSTANTIATE_TEST_SUITE_P(Toolkits, LateSass, testing::Values(toolkits().front()));

TEST_P(LateSass, TheRunDoesNotWaitAndTheManifestIsWhole) {
  const auto result = run_with_nvdisasm("exec nvdisasm \"$@\"");
  EXPECT_THAT(result.out, HasSubstr("during the run\nSaved in"));
  EXPECT_THAT(result.out, EndsWith("\nlast\n"));
  const auto manifest = saved();
  for (const auto& step : manifest.steps) EXPECT_EQ(step.status, Status::Ran) << step.id;
  ASSERT_EQ(manifest.artifacts_of(Kind::Sass).size(), 1);
  EXPECT_EQ(manifest.artifacts_of(Kind::Sass).front()->hash,
            hash_file(workspace.path("out/k.sm_75.sass")));
  EXPECT_THAT(manifest.artifacts_of(Kind::Executable).at(0)->symbols.string(), Not(IsEmpty()));
}

TEST_P(LateSass, ItsFailureIsANoteAfterTheProgramsOutput) {
  const auto result = run_with_nvdisasm("exit 3");
  EXPECT_EQ(result.exit.code, 0);
  EXPECT_THAT(result.out, HasSubstr("last\nnote: nvdisasm could not make k.sm_75.sass"));
  EXPECT_THAT(saved().artifacts_of(Kind::Sass), IsEmpty());
}

}  // namespace
}  // namespace stages::test
