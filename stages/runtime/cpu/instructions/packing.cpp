// The forms of cvt for types that no register has: 8-bit floats, tf32, and packed small integers.

#include <algorithm>
#include <cmath>

#include "stages/runtime/cpu/instructions/lanewise.hpp"

namespace stages::cpu {
namespace {

// e5m2 is the upper byte of a half. e4m3 gives up infinity, and all NaNs but one, for more range.
template <int fraction_bits, int least_exponent, int largest>
struct Quarter {
  static u8 from(f64 value, bool relu) {
    if (std::isnan(value)) return 0x7F;
    if (relu && std::signbit(value)) return 0;
    const f64 magnitude = std::min<f64>(std::fabs(value), largest);
    const int exponent = std::max(std::ilogb(magnitude), least_exponent);
    const auto units = static_cast<int>(std::rint(std::ldexp(magnitude, fraction_bits - exponent)));
    return (std::signbit(value) ? 0x80 : 0) |
           (((exponent - least_exponent) << fraction_bits) + units);
  }

  static F16 to_half(u8 bits, bool relu) {
    const int magnitude = bits & 0x7F;
    const int steps = std::max((magnitude >> fraction_bits) - 1, 0);
    f64 value =
        std::ldexp(magnitude - (steps << fraction_bits), least_exponent + steps - fraction_bits);
    if (value > largest) value = fraction_bits == 2 && magnitude == 0x7C ? INFINITY : NAN;
    return narrow<F16>(bits < 0x80 || std::isnan(value) ? value : relu ? 0 : -value);
  }
};
using E4M3 = Quarter<3, -6, 448>;
using E5M2 = Quarter<2, -14, 57344>;

template <class Q, bool relu>
u16 from_floats(f32 high, f32 low) {
  return Q::from(high, relu) << 8 | Q::from(low, relu);
}
template <class Q, bool relu>
u16 from_halves(Pair<F16> a) {
  return Q::from(widen(a.high), relu) << 8 | Q::from(widen(a.low), relu);
}
template <class Q, bool relu>
Pair<F16> to_halves(u16 a) {
  return {Q::to_half(a & 0xFF, relu), Q::to_half(a >> 8, relu)};
}

// tf32 is a float whose last 13 bits are zero.
constexpr u32 kTf32Unit = 0x2000;
constexpr u32 kTf32Mask = ~(kTf32Unit - 1);

template <bool finite>
u32 to_tf32_ties_away(f32 a) {
  const u32 bits = to_stored(a);
  const u32 rounded = (std::isfinite(a) ? bits + kTf32Unit / 2 : bits) & kTf32Mask;
  return finite && !std::isfinite(from_stored<f32>(rounded)) ? rounded - kTf32Unit : rounded;
}

template <bool nearest, bool relu>
u32 to_tf32(f32 a) {
  if (std::isnan(a)) return 0x7FFF'FFFF & kTf32Mask;
  if (relu && std::signbit(a)) return 0;
  const u32 bits = to_stored(a);
  return (nearest ? bits + kTf32Unit / 2 - 1 + bits / kTf32Unit % 2 : bits) & kTf32Mask;
}

// Shifts two saturated integers into the low end of `rest`.
template <int bits, bool sign>
u32 pack(s32 high, s32 low, u32 rest) {
  constexpr s32 kLowest = sign ? -(1 << (bits - 1)) : 0;
  constexpr s32 kOnes = (1 << bits) - 1;
  for (const s32 value : {high, low}) {
    rest = rest << bits | (std::clamp(value, kLowest, kLowest + kOnes) & kOnes);
  }
  return rest;
}

// clang-format off
constexpr Form kPackingForms[] = {
    form<from_floats<E4M3, false>>("cvt.rn.satfinite.e4m3x2.f32"),
    form<from_floats<E5M2, false>>("cvt.rn.satfinite.e5m2x2.f32"),
    form<from_floats<E4M3, true>>("cvt.rn.{satfinite.relu,relu.satfinite}.e4m3x2.f32"),
    form<from_floats<E5M2, true>>("cvt.rn.{satfinite.relu,relu.satfinite}.e5m2x2.f32"),
    form<from_halves<E4M3, false>>("cvt.rn.satfinite.e4m3x2.f16x2"),
    form<from_halves<E5M2, false>>("cvt.rn.satfinite.e5m2x2.f16x2"),
    form<from_halves<E4M3, true>>("cvt.rn.{satfinite.relu,relu.satfinite}.e4m3x2.f16x2"),
    form<from_halves<E5M2, true>>("cvt.rn.{satfinite.relu,relu.satfinite}.e5m2x2.f16x2"),
    form<to_halves<E4M3, false>>("cvt.rn.f16x2.e4m3x2"),
    form<to_halves<E5M2, false>>("cvt.rn.f16x2.e5m2x2"),
    form<to_halves<E4M3, true>>("cvt.rn.relu.f16x2.e4m3x2"),
    form<to_halves<E5M2, true>>("cvt.rn.relu.f16x2.e5m2x2"),

    form<to_tf32_ties_away<false>>("cvt.rna.tf32.f32"),
    form<to_tf32_ties_away<true>>("cvt.rna.satfinite.tf32.f32"),
    form<to_tf32<true, false>>("cvt.rn.tf32.f32"), form<to_tf32<true, true>>("cvt.rn.relu.tf32.f32"),
    form<to_tf32<false, false>>("cvt.rz.tf32.f32"), form<to_tf32<false, true>>("cvt.rz.relu.tf32.f32"),

    form<[](s32 a, s32 b) { return pack<16, true>(a, b, 0); }>("cvt.pack.sat.s16.s32"),
    form<[](s32 a, s32 b) { return pack<16, false>(a, b, 0); }>("cvt.pack.sat.u16.s32"),
    form<pack<8, true>>("cvt.pack.sat.s8.s32.b32"), form<pack<8, false>>("cvt.pack.sat.u8.s32.b32"),
    form<pack<4, true>>("cvt.pack.sat.s4.s32.b32"), form<pack<4, false>>("cvt.pack.sat.u4.s32.b32"),
    form<pack<2, true>>("cvt.pack.sat.s2.s32.b32"), form<pack<2, false>>("cvt.pack.sat.u2.s32.b32"),
};
// clang-format on

}  // namespace

std::span<const Form> packing_forms() { return kPackingForms; }

}  // namespace stages::cpu
