#pragma once

#include <mutex>
#include "stages/runtime/cpu/engine/compiled.hpp"
#include "stages/runtime/cpu/native/machine_code.hpp"
#include "stages/runtime/cpu/native/translation.hpp"

namespace stages::cpu {

// Decides when a kernel is compiled for one size of block. That is when the interpreter has spent
// about a third of what compiling will cost. Both tiers give the same results, so the moment does
// not show in them.
class HotKernel final : public CompiledKernel {
 public:
  HotKernel(const Program& program, Extent block, const Options& options)
      : program_(program), block_(block), options_(options) {}

  void interpreted_for(std::chrono::nanoseconds time) override;
  bool is_ready() const override { return stage_ == Stage::Ready; }
  std::unique_ptr<CompiledBlocks> blocks_for(Grid& grid, int worker) const override;

  // For --tier compiled. Throws Unsupported if the compiler fails.
  void compile_now();

 private:
  enum class Stage { Cold, Translated, Compiling, Ready, Never };

  void advance(std::chrono::nanoseconds heat, std::chrono::milliseconds patience);

  const Program& program_;
  Extent block_;
  const Options& options_;
  std::atomic<Stage> stage_ = Stage::Cold;
  std::atomic<s64> nanoseconds_ = 0;
  std::mutex mutex_;
  TranslatedKernel translated_;
  std::unique_ptr<MachineCode> code_;
};

}  // namespace stages::cpu
