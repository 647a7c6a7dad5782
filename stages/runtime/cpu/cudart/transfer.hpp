#pragma once

#include <optional>

#include "stages/runtime/cpu/cudart/context.hpp"

namespace stages::cpu {

// Every form of cudaMemcpy and cudaMemset is a `copy` or a `fill` of a box of bytes.

// Each checks that a box of `extent`, whose width is in bytes, fits.
Corner corner_in(const cudaPitchedPtr& memory, cudaPos position, cudaExtent extent);
Corner corner_in(const Array& array, cudaPos position, cudaExtent extent);

Corner in_symbol(Context& state, const void* symbol, size_t offset, size_t bytes);
Copy sides_of(Context& state, const cudaMemcpy3DParms& box);

// The work of a copy or a memset that is not empty. Each throws Failure if it cannot be done.
Copy checked_copy(Context& state, Corner to, Corner from, cudaExtent extent, cudaMemcpyKind kind);
Memset checked_fill(Context& state, Corner to, cudaExtent extent, u32 value, u32 value_bytes);

// The stream of an asynchronous call; a blocking one has none.
using Ordering = std::optional<cudaStream_t>;
inline constexpr Ordering kBlocking;

void copy(Context& state, Corner to, Corner from, cudaExtent extent, cudaMemcpyKind kind,
          Ordering ordering);
void fill(Context& state, Corner to, int value, cudaExtent extent, Ordering ordering);

}  // namespace stages::cpu
