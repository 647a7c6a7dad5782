#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include "stages/runtime/cpu/base/options.hpp"
#include "stages/runtime/cpu/native/interface.hpp"

namespace stages::cpu {

// From LLVM's IR to a function in this process. LLVM itself runs in another program.
class MachineCode {
 public:
  MachineCode(const NativeOptions& options, const std::string& source);
  ~MachineCode();
  MachineCode(const MachineCode&) = delete;
  MachineCode& operator=(const MachineCode&) = delete;

  void look_in_cache();
  void start_compiler();
  // Takes what the compiler has written, waiting for it at most this long.
  void poll(std::chrono::milliseconds patience);

  bool is_compiling() const { return pipe_ >= 0; }
  BlockFunction function() const { return reinterpret_cast<BlockFunction>(pages_); }  // or null

 private:
  bool load(std::string_view packed);
  std::string cache_file() const;
  void add_to_cache() const;

  const NativeOptions& options_;
  std::string key_;  // the source, and all else that decides what the code is
  int pipe_ = -1;
  std::string received_;
  void* pages_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace stages::cpu
