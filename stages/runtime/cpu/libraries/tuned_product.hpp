#pragma once

#include <cstddef>

namespace stages::cpu {

// c = a x b, where each matrix has contiguous columns and no gaps. It needs has_simd().
template <class T>
void tuned_product(std::ptrdiff_t rows, std::ptrdiff_t inner, std::ptrdiff_t columns, const T* a,
                   const T* b, T* c);

}  // namespace stages::cpu
