#pragma once

#include "stages/runtime/cpu/cudart/context.hpp"

namespace stages::cpu {

// As cudaFuncGetAttributes gives them. A launch must stay within these.
cudaFuncAttributes attributes_of(const Context& state, const Kernel& kernel);

// How many blocks of the kernel one multiprocessor can hold.
int resident_blocks(Context& state, const void* kernel, int threads, size_t shared_bytes);

}  // namespace stages::cpu
