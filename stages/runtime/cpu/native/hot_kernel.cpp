#include "stages/runtime/cpu/native/hot_kernel.hpp"
#include <utility>
#include "stages/runtime/cpu/native/block_runner.hpp"

namespace stages::cpu {

using namespace std::chrono_literals;

void HotKernel::advance(std::chrono::nanoseconds heat, std::chrono::milliseconds patience) {
  const s64 ops = std::ssize(program_.kernel().ops);
  if (stage_ == Stage::Cold && heat > 1ms + ops * 20us) {
    std::optional<TranslatedKernel> translated = translate(program_, block_);
    if (!translated) return void(stage_ = Stage::Never);
    translated_ = std::move(*translated);
    code_ = std::make_unique<MachineCode>(options_.native, std::exchange(translated_.text, {}));
    code_->look_in_cache();
    stage_ = code_->function() != nullptr ? Stage::Ready : Stage::Translated;
  }
  if (stage_ == Stage::Translated && heat > 8ms + ops * 150us) {
    code_->start_compiler();
    stage_ = Stage::Compiling;
  }
  if (stage_ != Stage::Compiling) return;
  code_->poll(patience);
  if (!code_->is_compiling()) stage_ = code_->function() != nullptr ? Stage::Ready : Stage::Never;
}

void HotKernel::interpreted_for(std::chrono::nanoseconds time) {
  // In so short a turn, nearly all the time goes to starting the launch.
  if (stage_ >= Stage::Ready || time < 5us) return;
  const std::chrono::nanoseconds heat(nanoseconds_ += time.count());
  // A single core is better spent on the compiler than on the interpreter.
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock)
    advance(heat, options_.workers == 1 ? 100ms : 0ms);
}

void HotKernel::compile_now() {
  const std::scoped_lock lock(mutex_);
  while (stage_ < Stage::Ready) advance(std::chrono::nanoseconds::max(), 1s);
  if (code_ && !is_ready())
    refuse("compiling this kernel, because the kernel compiler failed",
           {.kernel = program_.kernel().name});
}

std::unique_ptr<CompiledBlocks> HotKernel::blocks_for(Grid& grid, int worker) const {
  return make_block_runner(grid, worker, translated_, code_->function());
}

}  // namespace stages::cpu
