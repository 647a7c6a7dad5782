// cvt. Rather than a form for each pair of types, small types are first widened, exactly.

#include <algorithm>
#include <limits>

#include "stages/runtime/cpu/base/floats.hpp"
#include "stages/runtime/cpu/instructions/decoders.hpp"
#include "stages/runtime/cpu/instructions/lanewise.hpp"

namespace stages::cpu {
namespace {

template <class To, class From>
To cast(From a) {
  return static_cast<To>(a);  // NOLINT(bugprone-signed-char-misuse)
}

// Truncates and saturates. NaN gives 0, or the top bit alone if either type has 64 bits.
template <class To, class From>
To to_integer(From a) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(a)) {
    return sizeof(To) == 8 || sizeof(From) == 8 ? static_cast<To>(1ULL << (8 * sizeof(To) - 1)) : 0;
  }
  if (a >= static_cast<From>(Limits::max())) return Limits::max();
  return a <= static_cast<From>(Limits::min()) ? Limits::min() : static_cast<To>(a);
}

// Keeps a trace of the bits that a double cannot hold, so that rounding to a half comes out right.
template <class From>
f64 to_sticky_double(From a) {
  const bool large = std::cmp_greater(a, 1LL << 53) || std::cmp_less(a, -(1LL << 53));
  return static_cast<f64>(large && (a & 0x7FF) != 0 ? (a & ~From{0x7FF}) | 0x800 : a);
}

template <class H, class From>
H to_half(From a) {
  if (sizeof(From) == 4 || !std::isnan(a)) return narrow<H>(a);
  // A double's NaN keeps its sign and the top of its payload.
  const u64 bits = std::bit_cast<u64>(f64{a});
  return {static_cast<u16>(bits >> 63 << 15 | (bits >> (52 - H::kFractionBits) & 0x7FFF) |
                           1U << (H::kFractionBits - 1))};
}
template <class H>
Pair<H> to_pair(f32 high, f32 low) {
  return {narrow<H>(low), narrow<H>(high)};
}

template <class T>
T to_nearest_integer(T a) {
  return unless_nan(a, std::nearbyint(a));
}
template <class T>
T truncated(T a) {
  return unless_nan(a, std::trunc(a));
}
template <class T>
T rounded_down(T a) {
  return unless_nan(a, std::floor(a));
}
template <class T>
T rounded_up(T a) {
  return unless_nan(a, std::ceil(a));
}

// clang-format off
constexpr Form kConversionForms[] = {
    simd_form<cast<u32, u8>>("cvt.u32.u8"), form<cast<s32, s8>>("cvt.s32.s8"),
    simd_form<cast<u32, u16>>("cvt.u32.u16"), form<cast<s32, s16>>("cvt.s32.s16"),
    simd_form<cast<u64, u32>>("cvt.u64.u32"), simd_form<cast<s64, s32>>("cvt.s64.s32"),
    simd_form<cast<u32, u64>>("cvt.u32.u64"),

    simd_form<cast<f32, s32>>("cvt.f32.s32"), simd_form<cast<f64, s32>>("cvt.f64.s32"),
    simd_form<cast<f32, u32>>("cvt.f32.u32"), form<cast<f64, u32>>("cvt.f64.u32"),
    form<cast<f32, s64>>("cvt.f32.s64"), form<cast<f64, s64>>("cvt.f64.s64"),
    form<cast<f32, u64>>("cvt.f32.u64"), form<cast<f64, u64>>("cvt.f64.u64"),
    form<to_sticky_double<s64>>("sticky.f64.s64"), form<to_sticky_double<u64>>("sticky.f64.u64"),

    form<to_integer<s8, f32>>("cvt.s8.f32"), form<to_integer<s8, f64>>("cvt.s8.f64"),
    form<to_integer<u8, f32>>("cvt.u8.f32"), form<to_integer<u8, f64>>("cvt.u8.f64"),
    form<to_integer<s16, f32>>("cvt.s16.f32"), form<to_integer<s16, f64>>("cvt.s16.f64"),
    form<to_integer<u16, f32>>("cvt.u16.f32"), form<to_integer<u16, f64>>("cvt.u16.f64"),
    form<to_integer<s32, f32>>("cvt.s32.f32"), form<to_integer<s32, f64>>("cvt.s32.f64"),
    form<to_integer<u32, f32>>("cvt.u32.f32"), form<to_integer<u32, f64>>("cvt.u32.f64"),
    form<to_integer<s64, f32>>("cvt.s64.f32"), form<to_integer<s64, f64>>("cvt.s64.f64"),
    form<to_integer<u64, f32>>("cvt.u64.f32"), form<to_integer<u64, f64>>("cvt.u64.f64"),

    simd_form<to_nearest_integer<f32>>("rni.f32"), form<to_nearest_integer<f64>>("rni.f64"),
    form<truncated<f32>>("rzi.f32"), form<truncated<f64>>("rzi.f64"),
    form<rounded_down<f32>>("rmi.f32"), form<rounded_down<f64>>("rmi.f64"),
    form<rounded_up<f32>>("rpi.f32"), form<rounded_up<f64>>("rpi.f64"),

    simd_form<cast<f64, f32>>("cvt.f64.f32"), simd_form<cast<f32, f64>>("cvt.f32.f64"),
    form<[](f64 a) { return std::isnan(a) ? f32(a) : flush_result(f32(a), f32(2 * a)); }>(
        "flushed.cvt.f32.f64"),
    form<cast<f32, f32>>("cvt.f32.f32"), form<cast<f64, f64>>("cvt.f64.f64"),
    form<[](f32 a) { return canonical(a); }>("canonical.f32.f32"),
    form<[](F16 a) { return widen(a); }>("cvt.f64.f16"),
    form<[](F16 a) { return canonical(static_cast<f32>(widen(a))); }>("cvt.f32.f16"),
    form<[](BF16 a) { return std::bit_cast<f32>(u32{a.bits} << 16); }>("cvt.f32.bf16"),
    form<to_half<F16, f32>>("cvt.f16.f32"), form<to_half<F16, f64>>("cvt.f16.f64"),
    form<to_half<BF16, f32>>("cvt.bf16.f32"), form<to_half<BF16, f64>>("cvt.bf16.f64"),
    form<to_pair<F16>>("cvt.f16x2.f32"), form<to_pair<BF16>>("cvt.bf16x2.f32"),
};
// clang-format on

// A value on its way from one type to another.
struct Conversion {
  Builder& builder;
  Slot value;
  Type type;

  void apply(std::string_view step, Type to) {
    value = builder.compute(fmt::format("{}.{}.{}", step, name_of(to), name_of(type)), {value});
    type = to;
  }

  void widen_to_word() {
    if (is_half(type)) apply("cvt", Type::f32);
    if (bytes_of(type) < 4) apply("cvt", is_signed(type) ? Type::s32 : Type::u32);
  }

  void widen_to_64_bits() {
    if (bytes_of(type) < 8) apply("cvt", is_signed(type) ? Type::s64 : Type::u64);
  }

  void saturate_to(Type to) {
    widen_to_64_bits();
    const u64 largest = ~0ULL >> (64 - 8 * bytes_of(to) + u32{is_signed(to)});
    const auto limit = [&](std::string_view form, u64 bound) {
      value = builder.compute(form, {value, builder.constant(bound, Type::b64)});
    };
    if (is_signed(type)) limit("max.s64", is_signed(to) ? ~largest : 0);
    limit(is_signed(type) && is_signed(to) ? "min.s64" : "min.u64", largest);
  }

  void integer_to_integer(Type to) {
    if (bytes_of(to) == 8) {
      widen_to_64_bits();
      return;
    }
    if (bytes_of(type) == 8) value = builder.compute("cvt.u32.u64", {value});
    type = to;
    widen_to_word();  // the destination may be a wider register
  }

  void to_float(Type to, const Modes& modes) {
    if (is_half(to) && !is_float(type)) apply(bytes_of(type) == 8 ? "sticky" : "cvt", Type::f64);
    value = modes.compute(builder, fmt::format("cvt.{}.{}", name_of(to), name_of(type)), {value});
  }
};

}  // namespace

std::span<const Form> conversion_forms() { return kConversionForms; }

void decode_cvt(Builder& builder) {
  Mnemonic& mnemonic = builder.mnemonic;
  if (find_form(mnemonic.rest()) != nullptr) {
    decode_arithmetic(builder);
    return;
  }
  const Type to = mnemonic.take_type();
  const Type from = mnemonic.take_type();
  const std::string_view integer_rounding = mnemonic.take_one_of({"rni", "rzi", "rmi", "rpi"});
  Modes modes = Modes::take(mnemonic);

  // Here .ftz concerns single precision only, and a GPU ignores it on the way to a half.
  const bool flush = modes.flush && to != Type::f16;
  modes.flush = flush && from == Type::f32;
  Conversion conversion{builder, modes.before(builder, builder.source(1, from), from), from};
  conversion.widen_to_word();
  if (flush && conversion.type == Type::f32) conversion.apply("canonical", Type::f32);
  modes.flush = flush && to == Type::f32;
  if (!integer_rounding.empty() && (is_float(to) || integer_rounding != "rzi")) {
    conversion.value = builder.compute(
        fmt::format("{}.{}", integer_rounding, name_of(conversion.type)), {conversion.value});
  }
  if (is_half_pair(to)) {
    conversion.value = modes.compute(builder, fmt::format("cvt.{}.f32", name_of(to)),
                                     {conversion.value, builder.source(2, from)});
  } else if (is_float(to)) {
    if (conversion.type != to || from == to) conversion.to_float(to, modes);
  } else if (is_float(from)) {
    conversion.apply("cvt", to);
  } else {
    if (!modes.limits.empty()) conversion.saturate_to(to);
    conversion.integer_to_integer(to);
  }
  builder.assign(to, is_float(to) ? modes.after(builder, conversion.value, to) : conversion.value);
}

}  // namespace stages::cpu
