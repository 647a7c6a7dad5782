#pragma once

#include <bit>

#include "stages/runtime/cpu/base/numbers.hpp"

namespace stages::cpu {

// A 16-bit floating-point format. Arithmetic is done on doubles, and rounded once by `narrow`.
template <int fraction>
struct Half {
  static constexpr int kFractionBits = fraction;
  u16 bits;
};
using F16 = Half<10>;
using BF16 = Half<7>;

template <class H>
struct Pair {
  H low;
  H high;
};

inline constexpr u16 kHalfSignBit = 0x8000;
constexpr u16 infinity_of(int fraction_bits) { return 0x7FFF >> fraction_bits << fraction_bits; }

// For exponents from -1022 to 1023.
constexpr f64 power_of_two(int exponent) {
  return std::bit_cast<f64>(static_cast<u64>(1023 + exponent) << 52);
}

f64 widen_half(u16 bits, int fraction_bits);
// Rounds in the thread's current mode. Every NaN becomes 0x7FFF.
u16 narrow_to_half(f64 value, int fraction_bits);

template <int fraction>
f64 widen(Half<fraction> value) {
  return widen_half(value.bits, fraction);
}

template <class H>
H narrow(f64 value) {
  return {narrow_to_half(value, H::kFractionBits)};
}

}  // namespace stages::cpu
