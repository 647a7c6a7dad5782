#include "stages/runtime/cpu/base/half.hpp"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>

namespace stages::cpu {
namespace {

constexpr u16 kNotANumber = 0x7FFF;

constexpr int least_exponent(int fraction_bits) { return 2 - (1 << (14 - fraction_bits)); }

}  // namespace

f64 widen_half(u16 bits, int fraction_bits) {
  const int magnitude = bits & ~kHalfSignBit;
  if (magnitude > infinity_of(fraction_bits)) {
    return std::bit_cast<f64>(u64{bits} >> 15 << 63 | 0x7FF8ULL << 48 |
                              static_cast<u64>(magnitude) << (52 - fraction_bits));
  }
  const int steps = std::max((magnitude >> fraction_bits) - 1, 0);
  const f64 value = magnitude == infinity_of(fraction_bits)
                        ? std::numeric_limits<f64>::infinity()
                        : (magnitude - (steps << fraction_bits)) *
                              power_of_two(least_exponent(fraction_bits) + steps - fraction_bits);
  return (bits & kHalfSignBit) != 0 ? -value : value;
}

u16 narrow_to_half(f64 value, int fraction_bits) {
  if (std::isnan(value)) return kNotANumber;
  const u16 sign = std::signbit(value) ? kHalfSignBit : 0;
  const u16 infinity = infinity_of(fraction_bits);
  if (std::isinf(value)) return sign | infinity;
  // Scaled so that the format's last place is 1, rounding is rounding to an integer.
  const int least = least_exponent(fraction_bits);
  const int exponent =
      std::max(static_cast<int>(std::bit_cast<u64>(value) << 1 >> 53) - 1023, least);
  const f64 scaled = std::fabs(value) * power_of_two(fraction_bits - exponent);
  // The compiler assumes that rint rounds to nearest, so the other modes are spelled out.
  const int mode = std::fegetround();
  const bool nearest = mode == FE_TONEAREST;
  const bool away = mode == (sign != 0 ? FE_DOWNWARD : FE_UPWARD);
  const f64 units = nearest ? std::rint(scaled) : away ? std::ceil(scaled) : std::floor(scaled);
  const int magnitude = ((exponent - least) << fraction_bits) + static_cast<int>(units);
  return sign | std::min<int>(magnitude, nearest || away ? infinity : infinity - 1);
}

}  // namespace stages::cpu
