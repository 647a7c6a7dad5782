#pragma once

#include <complex>
#include <span>
#include "stages/runtime/cpu/base/numbers.hpp"

namespace stages::cpu {

using Complex = std::complex<f64>;

// Transforms an array along one of its axes, without scaling. The `length` elements of a line are
// `step` apart.
void transform_axis(std::span<Complex> values, s64 length, s64 step, bool inverse);

}  // namespace stages::cpu
