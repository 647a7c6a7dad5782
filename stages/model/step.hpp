#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Every path in the model is relative to the output folder, or absolute when it lies outside, so
// `folder / path` always names the file.
namespace stages {

namespace fs = std::filesystem;

// Labels on the steps of a graph, not a sequence: nvcc compiles the host code after Bundle.
enum class Stage {
  Plan,
  Preprocess,
  Compile,
  Assemble,
  Bundle,
  DeviceLink,
  Link,
  Disassemble,
  Run
};
enum class Side { Host, Device };
enum class Status { Skipped, Ran, Cached, Failed };
enum class Kind {
  Generated,
  Preprocessed,
  Ir,
  Ptx,
  Cubin,
  Sass,
  Fatbin,
  Asm,
  Object,
  Library,
  Executable
};

// The words that the JSON and the command line use.
std::string_view name(Stage stage);
std::string_view name(Side side);
std::string_view name(Status status);
std::string_view name(Kind kind);
std::optional<Stage> stage_named(std::string_view word);
std::vector<std::string> stage_names();

// 90 for `sm_90a` or `compute_90`, and 0 where there is no number.
int arch_number(std::string_view arch);

// Tells apart the artifacts of one kind. Most have none.
namespace role {
inline constexpr std::string_view kHostCode = "host-code";          // nvcc's rewritten host source
inline constexpr std::string_view kStub = "stub";                   // nvcc's launch stubs
inline constexpr std::string_view kDeviceCode = "device-code";      // cicc's device functions, as C
inline constexpr std::string_view kFatbinSource = "fatbin-source";  // a fatbin as a C array
inline constexpr std::string_view kDeviceLink = "device-link";      // nvlink's and what wraps it
inline constexpr std::string_view kLines = "lines";             // a side compile with line tables
inline constexpr std::string_view kLinkRecord = "link-record";  // the linker's own account
inline constexpr std::string_view kDependencies = "dependencies";  // a rule for make
inline constexpr std::string_view kInput = "input";                // given by the user
inline constexpr std::string_view kCpuDevice = "cpu-device";  // linked against our CUDA runtime
}  // namespace role

struct Artifact {
  fs::path path;
  std::string step;  // the id of the step that writes it; empty for an input
  fs::path source;   // empty where several sources meet
  Side side = Side::Host;
  std::string arch;  // "sm_90", for PTX of compute_90 too; empty on the host side
  Kind kind = Kind::Generated;
  std::string role;
  std::uintmax_t bytes = 0;
  std::string hash;
  fs::path symbols;     // its symbol table as JSON; empty where the kind has none
  bool edited = false;  // a hand edit that --from kept
};

// gcc and clang compile straight from the source, so a saved .i or .ll file is a side product. Once
// the user edits one, the step that would have passed it by runs this command instead.
struct Detour {
  fs::path artifact;
  std::vector<std::string> argv;
};

struct Step {
  std::string id;
  std::vector<std::string> needs;
  // Those of the needs whose files the tool reads late or never, so that it may start before they
  // end. They only guide the scheduler, and are not saved.
  std::vector<std::string> late_needs;
  Stage stage = Stage::Compile;
  Side side = Side::Host;
  std::string arch;
  fs::path source;
  std::string tool;  // the program that does the work: cc1plus, where argv starts with gcc
  std::vector<std::string> argv;
  fs::path cwd;
  std::map<std::string, std::string> env;  // only what the plan sets
  std::vector<fs::path> inputs;
  std::vector<fs::path> outputs;
  fs::path stdout_file;  // one of the outputs, for a tool that prints its result
  fs::path log;
  std::vector<Detour> detours;
  bool optional = false;  // its failure costs its outputs, not the build
  Status status = Status::Skipped;
  std::optional<double> seconds;
};

}  // namespace stages
