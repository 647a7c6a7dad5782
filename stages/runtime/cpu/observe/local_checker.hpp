#pragma once

#include <vector>

#include "stages/runtime/cpu/engine/warp.hpp"
#include "stages/runtime/cpu/observe/sites.hpp"

namespace stages::cpu {

// Checks the accesses to the arrays in a thread's local memory: bounds and unwritten bytes.
class LocalChecker {
 public:
  explicit LocalChecker(const Sites& sites) : sites_(sites), reported_(sites.size()) {}

  void start_block();
  void access(u32 site, const Warp& warp, int lane, u32 address);
  void mark_written(const Warp& warp, int lane, u32 address, u32 bytes);

 private:
  std::vector<bool>& written_by(const Warp& warp, int lane);
  void report(u32 site, const Finding& finding);

  const Sites& sites_;
  std::vector<std::vector<bool>> written_;  // by thread and byte
  std::vector<bool> reported_;
};

}  // namespace stages::cpu
