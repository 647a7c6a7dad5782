#include <algorithm>
#include <cfenv>
#include <limits>

#include "stages/runtime/cpu/base/floats.hpp"
#include "stages/runtime/cpu/base/half.hpp"
#include "stages/runtime/cpu/instructions/lanewise.hpp"

namespace stages::cpu {
namespace {

f64 sum(f64 a, f64 b) { return a + b; }
f64 difference(f64 a, f64 b) { return a - b; }
f64 product(f64 a, f64 b) { return a * b; }
f64 negative(f64 a) { return -a; }
f64 magnitude(f64 a) { return std::fabs(a); }
f64 exponential(f64 a) { return std::exp2(a); }
f64 hyperbolic_tangent(f64 a) { return std::tanh(a); }
f64 rectified(f64 a) { return std::isnan(a) || a > 0 ? a : 0; }

// The product is exact. An inexact sum is made odd, so that rounding it again cannot go wrong.
f64 product_plus(f64 a, f64 b, f64 c) {
  const f64 exact = a * b;
  const f64 rounded = exact + c;
  const f64 from_c = rounded - exact;
  const f64 error = (exact - (rounded - from_c)) + (c - from_c);
  const auto bits = std::bit_cast<u64>(rounded);
  if (!std::isfinite(rounded) || error == 0 || (bits & 1) != 0) return rounded;
  return std::bit_cast<f64>(std::signbit(error) == std::signbit(rounded) ? bits + 1 : bits - 1);
}

template <class H>
H flush_half(H a) {
  return (a.bits & infinity_of(H::kFractionBits)) == 0 ? H{static_cast<u16>(a.bits & kHalfSignBit)}
                                                       : a;
}
template <class H>
Pair<H> flush_pair(Pair<H> a) {
  return {flush_half(a.low), flush_half(a.high)};
}

// As flush_result, for a half: the limit is the tie just under the least normal number.
f64 flushed_result(f64 exact) {
  return std::fabs(exact) < 0x1p-14 - 0x1p-26 ? std::copysign(0.0, exact) : exact;
}
f64 flushed_product(f64 a, f64 b) { return flushed_result(a * b); }
f64 flushed_product_plus(f64 a, f64 b, f64 c) { return flushed_result(product_plus(a, b, c)); }

template <class H>
f64 finite(f64 a) {
  return std::isinf(a) ? std::copysign(widen(H{infinity_of(H::kFractionBits) - 1}), a) : a;
}

template <class H, auto compute, class... Halves>
H on_half(Halves... operands) {
  return narrow<H>(compute(widen(operands)...));
}

template <class H, auto compute, class... Pairs>
Pair<H> on_pair(Pairs... operands) {
  return {on_half<H, compute>(operands.low...), on_half<H, compute>(operands.high...)};
}

template <class T, auto compute>
constexpr Form half_form(std::string_view names) {
  return []<class... Doubles>(f64 (*)(Doubles...), std::string_view mnemonics) {
    if constexpr (sizeof(T) == 2) {
      return form<on_half<T, compute, std::conditional_t<true, T, Doubles>...>>(mnemonics);
    } else {
      using H = decltype(T::low);
      return form<on_pair<H, compute, std::conditional_t<true, T, Doubles>...>>(mnemonics);
    }
  }(compute, names);
}

// A row for each of the four types.
#define HALF_FORMS(name, ...)                                                                 \
  half_form<F16, __VA_ARGS__>(name ".f16"), half_form<Pair<F16>, __VA_ARGS__>(name ".f16x2"), \
      half_form<BF16, __VA_ARGS__>(name ".bf16"),                                             \
      half_form<Pair<BF16>, __VA_ARGS__>(name ".bf16x2")

constexpr Form kHalfForms[] = {
    HALF_FORMS("add", sum),
    HALF_FORMS("sub", difference),
    HALF_FORMS("mul", product),
    HALF_FORMS("fma", product_plus),
    HALF_FORMS("neg", negative),
    HALF_FORMS("abs", magnitude),
    HALF_FORMS("min", smaller<f64>),
    HALF_FORMS("max", larger<f64>),
    HALF_FORMS("min.NaN", keeping_nan<f64, smaller>),
    HALF_FORMS("max.NaN", keeping_nan<f64, larger>),
    HALF_FORMS("min.xorsign.abs", by_magnitude<f64, smaller>),
    HALF_FORMS("max.xorsign.abs", by_magnitude<f64, larger>),
    HALF_FORMS("min.NaN.xorsign.abs", by_magnitude<f64, keeping_nan<f64, smaller>>),
    HALF_FORMS("max.NaN.xorsign.abs", by_magnitude<f64, keeping_nan<f64, larger>>),
    HALF_FORMS("ex2.approx", exponential),
    HALF_FORMS("tanh.approx", hyperbolic_tangent),
    HALF_FORMS("sat", clamp_to_unit<f64>),
    HALF_FORMS("relu", rectified),
    half_form<F16, flushed_product>("flushed.mul.f16"),
    half_form<Pair<F16>, flushed_product>("flushed.mul.f16x2"),
    half_form<F16, flushed_product_plus>("flushed.fma.f16"),
    half_form<Pair<F16>, flushed_product_plus>("flushed.fma.f16x2"),
    form<flush_half<F16>>("ftz.f16"),
    form<flush_pair<F16>>("ftz.f16x2"),
    form<flush_half<BF16>>("ftz.bf16"),
    form<flush_pair<BF16>>("ftz.bf16x2"),
    half_form<F16, finite<F16>>("satfinite.f16"),
    half_form<Pair<F16>, finite<F16>>("satfinite.f16x2"),
    half_form<BF16, finite<BF16>>("satfinite.bf16"),
    half_form<Pair<BF16>, finite<BF16>>("satfinite.bf16x2"),
};

}  // namespace

std::span<const Form> half_forms() { return kHalfForms; }

}  // namespace stages::cpu
