#pragma once

#include <bit>
#include <cmath>

#include <cfenv>
#include "stages/runtime/cpu/base/numbers.hpp"

namespace stages::cpu {

// A GPU's single-precision arithmetic has just one NaN. Its double precision passes payloads on.
inline f32 canonical(f32 value) {
  return std::isnan(value) ? std::bit_cast<f32>(0x7FFF'FFFF) : value;
}
inline f64 canonical(f64 value) { return value; }

// For operations that the host does on bits, and a GPU in its adder: a NaN is made quiet and keeps
// its sign.
template <class T>
T unless_nan(T operand, T result) {
  return canonical(std::isnan(operand) ? operand + operand : result);
}

inline f32 flush_subnormal(f32 value) {
  const auto bits = std::bit_cast<u32>(value);
  return std::bit_cast<f32>((bits & 0x7F80'0000) == 0 ? bits & 0x8000'0000 : bits);
}

// .ftz tests a result that is rounded to full precision, as though exponents had no end. So one
// just under the least normal number is flushed, although it would round up to that number.
inline f32 flush_result(f32 result, f32 computed_twice_as_large) {
  const bool tiny =
      std::fabs(result) <= 0x1p-126F && std::fabs(computed_twice_as_large) < 0x1p-125F;
  return tiny ? std::copysign(0.0F, result) : canonical(result);
}

// .sat: NaN and -0 become +0.
template <class T>
T clamp_to_unit(T value) {
  return value > 0 ? (value < 1 ? value : 1) : 0;
}

// Of a number and a NaN, the number; -0 is less than +0.
template <class T>
T smaller(T a, T b) {
  return std::isnan(a) || b < a || (a == b && std::signbit(b)) ? b : a;
}
template <class T>
T larger(T a, T b) {
  return std::isnan(a) || b > a || (a == b && std::signbit(a)) ? b : a;
}

// The variants of min and max.
template <class T, T (*choose)(T, T)>
T keeping_nan(T a, T b) {
  return std::isunordered(a, b) ? a + b : choose(a, b);
}
template <class T, T (*choose)(T, T)>
T by_magnitude(T a, T b) {
  return std::copysign(choose(std::fabs(a), std::fabs(b)),
                       std::signbit(a) != std::signbit(b) ? T{-1} : T{1});
}

// The program may have changed the rounding mode, or flushed subnormals with -ffast-math.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatingPoint() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace stages::cpu
