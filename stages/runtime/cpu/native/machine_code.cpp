#include "stages/runtime/cpu/native/machine_code.hpp"
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <utility>
#include "stages/runtime/protocol/packed_code.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace stages::cpu {

namespace {

constexpr std::size_t kMostCachedKernels = 256;

// An output folder may be copied to a machine with another processor.
std::string processor_identity() {
  std::string identity;
#ifdef __x86_64__
  for (const unsigned leaf : {1U, 7U}) {
    std::array<unsigned, 4> words{};
    __cpuid_count(leaf, 0, words[0], words[1], words[2], words[3]);
    identity += fmt::format("{:x} {:x} {:x} {:x} ", words[0], leaf == 1 ? 0 : words[1], words[2],
                            words[3]);  // one has the core's number
  }
  identity +=
      __builtin_cpu_supports("avx512f") ? "512" : "256";  // the system may have turned it off
#endif
  return identity;
}

}  // namespace

MachineCode::MachineCode(const NativeOptions& options, const std::string& source)
    : options_(options) {
  struct stat compiler{};
  stat(options.compiler.c_str(), &compiler);
  key_ = fmt::format("; {} {} {} {}\n{}", processor_identity(), options.processor, compiler.st_size,
                     compiler.st_mtime, source);
}

MachineCode::~MachineCode() {
  if (pipe_ >= 0) close(pipe_);
  if (pages_ != nullptr) munmap(pages_, bytes_);
}

bool MachineCode::load(std::string_view packed) {
  const std::string_view code = protocol::unpack_code(packed);
  void* const pages =
      mmap(nullptr, code.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return false;
  std::memcpy(pages, code.data(), bytes_ = code.size());
  if (mprotect(pages, bytes_, PROT_READ | PROT_EXEC) == 0) pages_ = pages;
  return pages_ != nullptr;
}

std::string MachineCode::cache_file() const {
  return fmt::format("{}/{:016x}", options_.cache, std::hash<std::string>()(key_));
}

// A file starts with its whole key, so no other kernel's code is ever taken.
void MachineCode::look_in_cache() {
  if (options_.cache.empty()) return;
  const std::string contents = (std::ostringstream() << std::ifstream(cache_file()).rdbuf()).str();
  if (contents.starts_with(key_)) load(std::string_view(contents).substr(key_.size()));
}

// The cache only saves time, so a failure here does not matter.
void MachineCode::add_to_cache() const {
  namespace fs = std::filesystem;
  if (options_.cache.empty()) return;
  std::error_code ignored;
  fs::create_directory(options_.cache, ignored);
  std::multimap<fs::file_time_type, fs::path> by_age;
  for (const auto& entry : fs::directory_iterator(options_.cache, ignored))
    by_age.emplace(entry.last_write_time(ignored), entry);
  if (by_age.size() >= kMostCachedKernels) fs::remove(by_age.begin()->second, ignored);
  const std::string unfinished = fmt::format("{}.{}", cache_file(), getpid());
  std::ofstream(unfinished) << key_ << received_;
  fs::rename(unfinished, cache_file(), ignored);
}

// The compiler forks and returns at once. The program therefore has no child that it does not know.
void MachineCode::start_compiler() {
  const int input = memfd_create("kernel", MFD_CLOEXEC);
  std::array<int, 2> output{};
  if (pwrite(input, key_.data(), key_.size(), 0) == std::ssize(key_) &&
      pipe2(output.data(), O_CLOEXEC) == 0) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    if (options_.tier != Tier::Compiled)
      posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    std::array<const char*, 3> words = {options_.compiler.c_str(), options_.processor.c_str(),
                                        nullptr};
    pid_t child = 0;
    if (posix_spawn(&child, words[0], &actions, nullptr, const_cast<char**>(words.data()),
                    const_cast<char**>(&words.back())) == 0)
      waitpid(child, nullptr, 0);
    posix_spawn_file_actions_destroy(&actions);
    close(output[1]);
    pipe_ = output[0];
  }
  close(input);
}

void MachineCode::poll(std::chrono::milliseconds patience) {
  std::array<char, 1 << 14> buffer;
  for (pollfd waited{pipe_, POLLIN};
       is_compiling() && ::poll(&waited, 1, static_cast<int>(patience.count())) > 0;) {
    const ssize_t count = read(pipe_, buffer.data(), buffer.size());
    if (count > 0) {
      received_.append(buffer.data(), count);
      continue;
    }
    close(std::exchange(pipe_, -1));
    if (load(received_)) add_to_cache();
  }
}

}  // namespace stages::cpu
