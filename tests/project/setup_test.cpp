#include <gmock/gmock.h>

#include <future>

#include "stages/system/text.hpp"
#include "tests/support/workspace.hpp"

// The launcher's set-up, with a stand-in for conda so that its faults can be staged.
namespace stages::test {
namespace {

using testing::HasSubstr;

class Setup : public testing::Test {
 protected:
  void SetUp() override {
    for (const auto* file : {"cudastages", "environment.yml", "CMakeLists.txt",
                             "setup/environment.sh", "setup/headers.txt"}) {
      fs::create_directories(workspace.path(kClone / file).parent_path());
      fs::copy_file(source_path(file), workspace.path(kClone / file));
    }
    for (const auto* folder : {"cmake", "stages", "tool", "examples"})
      fs::create_directory(workspace.path(kClone / folder));
    // A "build" makes a program that prints its folder and arguments.
    workspace.script("cmake", R"(echo "cmake $1" | tee -a "$HOME/calls"
[ "$1" = --build ] || { mkdir -p "$2/build/default"; exit; }
mkdir -p "$2/bin" && printf '#!/bin/sh\npwd; echo "$@"\n' >"$2/bin/cudastages" && chmod +x "$2/bin/cudastages")");
  }

  void conda(std::string_view first) const {
    workspace.script("bin/micromamba", fmt::format(R"(if [ "$4" = --no-deps ]; then
  for folder in include lib/stubs; do
    mkdir -p "$6/targets/any-linux/$folder" "$6/../targets/any-linux/$folder"
    touch "$6/targets/any-linux/$folder/cublas"
  done
  exit
fi
echo conda | tee -a "$HOME/calls"
[ ! -e "$4" ] && mkdir -p "$4/bin" && {} && cp "$HOME/cmake" "$4/bin/")",
                                                   first));
  }

  Captured launch() const {
    return capture({{workspace.path(kClone / "cudastages"), "a b"},
                    workspace.root(),
                    {{"HOME", workspace.root()},
                     {"XDG_CACHE_HOME", ""},
                     {"MAMBA_EXE", ""},
                     {"CONDA_EXE", ""},
                     {"PATH", workspace.path("bin").string() + ":/usr/bin:/bin"}}});
  }

  inline static const fs::path kClone = "my clone";
  Workspace workspace;
};

TEST_F(Setup, AMissingCondaIsOneLine) {
  if (find_program("conda", "/usr/bin") || find_program("micromamba", "/usr/bin"))
    GTEST_SKIP() << "conda is in /usr/bin";
  const auto result = launch();
  EXPECT_EQ(result.exit.code, 125);
  EXPECT_THAT(split_lines(result.err),
              testing::ElementsAre(HasSubstr("install micromamba, mamba or conda")));
}

TEST_F(Setup, HappensOnceAndKeepsStdoutAndTheCallersFolder) {
  conda("sleep 0.3");
  auto other = std::async(std::launch::async, [&] { return launch(); });
  const auto expected = workspace.root().string() + "\na b\n";
  EXPECT_EQ(launch().out, expected);
  EXPECT_EQ(other.get().out, expected);
  const auto calls = workspace.read("calls");
  EXPECT_EQ(std::ranges::count(split_lines(calls), "conda"), 1);

  EXPECT_EQ(launch().err, "");
  workspace.write(kClone / "tool/new.cpp", "");
  EXPECT_THAT(launch().err, HasSubstr("cmake --build"));
  append_file(workspace.path(kClone / "environment.yml"), "  - more\n");
  EXPECT_THAT(launch().err, HasSubstr("conda\n"));
}

TEST_F(Setup, RecoversFromAnInterruptedAttempt) {
  conda("kill -KILL $$");
  EXPECT_THAT(launch().err, HasSubstr("could not make the environment"));
  conda("true");
  EXPECT_TRUE(launch().exit.ok());
}

}  // namespace
}  // namespace stages::test
