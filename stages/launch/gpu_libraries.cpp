#include "stages/launch/gpu_libraries.hpp"
#include <unistd.h>
#include "stages/system/environment.hpp"
#include "stages/system/error.hpp"
#include "stages/system/text.hpp"

namespace stages::launch {

namespace {

struct Library {
  std::string_view file;
  std::string_view package;  // on conda-forge; as in setup/headers.txt
};

constexpr Library kLibraries[] = {{"libcublas.so.12", "libcublas=12.9"},
                                  {"libcublasLt.so.12", "libcublas=12.9"},
                                  {"libcufft.so.11", "libcufft=11.4"},
                                  {"libcurand.so.10", "libcurand=10.3.10"}};

// As NVIDIA's installers and conda lay a toolkit out.
std::optional<fs::path> folder_with(std::string_view file, const fs::path& root) {
  std::error_code ignored;
  for (const auto& target : fs::directory_iterator(root / "targets", ignored)) {
    if (fs::exists(target.path() / "lib" / file)) return target.path() / "lib";
  }
  return fs::exists(root / "lib64" / file) ? std::optional(root / "lib64") : std::nullopt;
}

std::vector<fs::path> other_toolkits() {
  std::vector<fs::path> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (const auto root = environment_variable(variable); !root.empty()) roots.emplace_back(root);
  }
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator("/usr/local", ignored)) {
    if (entry.path().filename().string().starts_with("cuda")) roots.push_back(entry);
  }
  return roots;
}

fs::path cache_for(const Library& library) {
  const auto chosen = environment_variable("XDG_CACHE_HOME");
  const fs::path cache =
      chosen.empty() ? fs::path(environment_variable("HOME")) / ".cache" : fs::path(chosen);
  return cache / "cudastages" / replace_all(std::string(library.package), "=", "-");
}

// It is made under another name, so that an interrupted attempt leaves nothing that looks complete.
void fetch(const Library& library, const fs::path& prefix) {
  std::optional<fs::path> conda;
  for (const char* name : {"conda", "mamba", "micromamba"}) {
    if (const auto found = find_program(name)) conda = found;
  }
  if (!conda) {
    throw Error(
        "on a GPU this program needs {}; install it ({} on conda-forge) and add its folder to "
        "LD_LIBRARY_PATH, or use --device cpu",
        library.file, library.package);
  }
  fmt::println(stderr, "cudastages: fetching {} for the GPU into {} (once; up to 0.5 GB)",
               library.package, prefix.string());
  const fs::path unfinished = fmt::format("{}.{}", prefix.string(), getpid());
  const auto result =
      capture({{*conda, "create", "--yes", "--quiet", "--prefix", unfinished, "--override-channels",
                "--channel", "conda-forge", std::string(library.package)}});
  std::error_code ignored;  // another process may have been quicker
  if (result.exit.ok()) fs::rename(unfinished, prefix, ignored);
  fs::remove_all(unfinished, ignored);
  if (!folder_with(library.file, prefix))
    throw Error("{} could not fetch {}, which this program needs on a GPU:\n{}",
                conda->filename().string(), library.package, trim(result.err));
}

fs::path find_or_fetch(const Library& library) {
  for (const auto& root : other_toolkits()) {
    if (const auto folder = folder_with(library.file, root)) return *folder;
  }
  const fs::path prefix = cache_for(library);
  if (!folder_with(library.file, prefix)) fetch(library, prefix);
  return folder_with(library.file, prefix).value();
}

}  // namespace

void provide_gpu_libraries(const fs::path& program, Command& command) {
  const auto loaded = capture({{"ldd", program}}).out;
  std::string folders(environment_variable("LD_LIBRARY_PATH"));
  for (const Library& library : kLibraries) {
    if (!loaded.contains(fmt::format("\t{} => not found", library.file))) continue;
    folders += (folders.empty() ? "" : ":") + find_or_fetch(library).string();
    command.env["LD_LIBRARY_PATH"] = folders;
  }
}

bool names_gpu_library(const std::vector<std::string>& names) {
  return std::ranges::any_of(kLibraries, [&](const Library& library) {
    return std::ranges::any_of(names, [&](const std::string& list) {
      return std::ranges::contains(split(list, ','), between(library.file, "lib", ".so"));
    });
  });
}

}  // namespace stages::launch
