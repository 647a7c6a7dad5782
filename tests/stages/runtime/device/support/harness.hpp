#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "stages/runtime/cpu/device/device.hpp"

namespace stages::test {

// The PTX of a kernel named `k`. Before the body runs, %a and %b hold its two pointers, %n its
// number, %t the thread's index in its block and %i that in the grid. %ai and %bi point to the
// words a[i] and b[i]. The body may use %r0 to %r15, %d0 to %d7 and %p0 to %p7.
std::string kernel_with(std::string_view body, std::string_view declarations = "");

// A launch of a kernel whose parameters are two pointers and a number, or the first few of these.
struct Call {
  cpu::u32 blocks = 1;
  cpu::u32 threads = 32;
  cpu::u64 a = 0;
  cpu::u64 b = 0;
  cpu::u64 n = 0;
  cpu::u32 shared_bytes = 0;
  cpu::Command command;
  bool watched = true;
  cpu::u32 rows = 1;  // of a block, each of `threads`
};

// Options under which every kernel is compiled first, for this processor or for the named one.
cpu::Options compiling(cpu::u64 seed = 0, const std::string& processor = "");

// The CPU device in the test's own process, with no compiler and no CUDA runtime.
class TestDevice : private cpu::Sink {
 public:
  using Words = std::vector<cpu::u32>;

  explicit TestDevice(const cpu::Options& options = {}) : device(options, *this) {}

  const cpu::Program& load(std::string_view ptx, std::string_view kernel = "k");
  const cpu::Image& load_image(std::string_view ptx);
  const cpu::Program& decode(const cpu::Image& image, std::string_view kernel);
  cpu::u64 allocate(cpu::u64 words);  // that nothing has written
  cpu::u64 upload(const Words& words);
  cpu::u64 zeros(cpu::u64 words) { return upload(Words(words)); }
  Words download(cpu::u64 address, cpu::u64 words);

  std::unique_ptr<cpu::Grid> start(const cpu::Program& program, Call call);
  // Runs the launch to its end, with one thread for each worker of the options.
  cudaError_t run(const cpu::Program& program, const Call& call);
  cudaError_t finish(cpu::Grid& grid);

  std::vector<cpu::Finding> findings;  // as in the product, only the first of a kind on its lines
  cpu::u64 compiled_blocks = 0;        // of the launches that have finished
  std::set<std::string> gaps;          // what was not covered

 private:
  void report(const cpu::Finding& finding) override;
  void not_covered(const std::string& what) override {
    const std::scoped_lock lock(mutex_);
    gaps.insert(what);
  }

  std::mutex mutex_;
  std::deque<cpu::Image> images_;
  std::vector<std::unique_ptr<cpu::Program>> programs_;
  std::deque<std::array<cpu::u64, 3>> parameters_;

 public:
  cpu::Device device;  // last, because the programs must outlive it
};

}  // namespace stages::test
