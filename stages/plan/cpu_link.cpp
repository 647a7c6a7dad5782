#include "stages/plan/cpu_link.hpp"

#include "stages/plan/argv.hpp"
#include "stages/system/error.hpp"
#include "stages/system/text.hpp"

namespace stages::plan {
namespace {

// The libraries whose names ours defines, by -l or by path.
bool is_replaced(const std::string& word) {
  const auto file = fs::path(word).filename().string();
  const bool by_path = file.starts_with("lib") && (file.ends_with(".a") || file.contains(".so"));
  if (!word.starts_with("-l") && !by_path) return false;
  const auto name = word.starts_with("-l") ? word.substr(2) : file.substr(3, file.find('.') - 3);
  return one_of(name.substr(0, name.find("_static")),
                {"cudart", "cuda", "cublas", "cublasLt", "cufft", "curand"});
}

bool asks_for_link_record(const std::string& word) {
  return one_of(word, {"--cref", "--trace", "-Wl,--cref,--trace", "--cref,--trace"});
}

// Both links would write such a file, so they cannot run at the same time.
bool names_a_side_output(const std::string& word) {
  return std::ranges::any_of(Spellings{"-Map", "--dependency-file", "-fresolution"},
                             [&](std::string_view flag) { return word.contains(flag); });
}

}  // namespace

void add_cpu_link(Plan& plan) {
  const auto program = std::ranges::find(plan.artifacts, Kind::Executable, &Artifact::kind);
  if (plan.failure || program == plan.artifacts.end()) return;
  const auto library = installed_path("lib/cudastages/libcudastages_cpu.so");
  if (!fs::exists(library))
    throw Error("the CPU device is missing: there is no {}", library.string());
  const Step& first = *std::ranges::find(plan.steps, program->step, &Step::id);

  Words argv;
  for (const auto& word : first.argv) {
    if (!is_replaced(word) && !asks_for_link_record(word)) {
      argv.push_back(word);
    } else if (argv.back() == "-Xlinker") {
      argv.pop_back();
    }
  }
  // Before NVIDIA's other libraries, so that a call into one is refused by name.
  const auto is_library = [](const std::string& word) { return word.starts_with("-l"); };
  argv.insert(std::ranges::find_if(argv, is_library), library);
  const auto folder = library.parent_path().string();
  // nvcc links by way of the host compiler, and clang calls a linker.
  append(argv, plan.driver.family == Family::Nvcc ? Words{"-Xlinker", "-rpath", "-Xlinker", folder}
                                                  : Words{"-rpath", folder});
  const auto output = fs::path(program->path) += ".cpu";
  set_value(argv, "-o", plan.word(output));

  auto inputs = first.inputs;
  inputs.push_back(library);
  // It counts only if the first link succeeds, so that a program which does not link is reported
  // once.
  plan.add(
      {.needs = {first.id},
       .late_needs = std::ranges::any_of(argv, names_a_side_output) ? Words() : Words{first.id},
       .stage = Stage::Link,
       .tool = first.tool,
       .argv = argv,
       .env = first.env,
       .inputs = inputs,
       .optional = true},
      {{.path = output, .kind = Kind::Executable, .role = std::string(role::kCpuDevice)}});
}

const Step& cpu_link_step(const Plan& plan) {
  const auto program = std::ranges::find(plan.artifacts, role::kCpuDevice, &Artifact::role);
  return *std::ranges::find(plan.steps, program->step, &Step::id);
}

}  // namespace stages::plan
