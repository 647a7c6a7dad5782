#pragma once

#include "stages/runtime/cpu/engine/compiled.hpp"
#include "stages/runtime/cpu/native/interface.hpp"
#include "stages/runtime/cpu/native/translation.hpp"

namespace stages::cpu {

// Runs blocks of the grid with the compiled code, for one worker.
std::unique_ptr<CompiledBlocks> make_block_runner(Grid& grid, int worker,
                                                  const TranslatedKernel& kernel,
                                                  BlockFunction function);

}  // namespace stages::cpu
