#include <algorithm>
#include <limits>

#include "stages/runtime/cpu/instructions/lanewise.hpp"

namespace stages::cpu {
namespace {

using s128 = __int128;
using u128 = unsigned __int128;

// Sums and low products are the same for signed and unsigned operands. In Stored<T> they wrap.
template <class T>
T add(T a, T b) {
  return a + b;
}
template <class T>
T subtract(T a, T b) {
  return a - b;
}
template <class T>
T multiply(T a, T b) {
  return Stored<T>{a} * b;
}
template <class T>
T multiply_add(T a, T b, T c) {
  return Stored<T>{a} * b + c;
}
template <class T>
T negate(T a) {
  return -to_stored(a);
}
template <class T>
T absolute(T a) {
  return a < 0 ? negate(a) : a;
}
template <class T>
T minimum(T a, T b) {
  return a < b ? a : b;
}
template <class T>
T maximum(T a, T b) {
  return a > b ? a : b;
}

template <class T, class Wide>
Wide multiply_wide(T a, T b) {
  return Wide{a} * Wide{b};
}
template <class T, class Wide>
Wide multiply_add_wide(T a, T b, Wide c) {
  return to_stored(multiply_wide<T, Wide>(a, b)) + c;
}
template <class T, class Wide>
T multiply_high(T a, T b) {
  return multiply_wide<T, Wide>(a, b) >> 8 * sizeof(T);
}
template <class T, class Wide>
T multiply_add_high(T a, T b, T c) {
  return to_stored(multiply_high<T, Wide>(a, b)) + c;
}

template <class T, int shift>
T multiply24(T a, T b) {
  const auto low24 = [](T x) { return s64{static_cast<T>(to_stored(x) << 8) >> 8}; };
  return low24(a) * low24(b) >> shift;
}
template <class T, int shift>
T multiply_add24(T a, T b, T c) {
  return to_stored(multiply24<T, shift>(a, b)) + c;
}

// PTX leaves division by zero to the machine. These are an H100's answers.
template <class T>
T divide(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? negate(a) : a / b;
}
template <class T>
T remainder(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? 0 : a % b;
}

template <class T>
T absolute_difference_plus(T a, T b, T c) {
  return to_stored(maximum(a, b)) - to_stored(minimum(a, b)) + c;
}

s32 saturate(s64 value) { return static_cast<s32>(std::clamp<s64>(value, INT32_MIN, INT32_MAX)); }

// The i-th field of type T within a word.
template <class T>
s32 field(u32 word, int i) {
  return static_cast<T>(word >> 8 * sizeof(T) * i);
}

template <class A, class B, int first_of_b>
u32 dot_product(u32 a, u32 b, u32 sum) {
  for (int i = 0; i < 4 / int{sizeof(A)}; ++i) sum += field<A>(a, i) * field<B>(b, first_of_b + i);
  return sum;
}

template <class T, T (*compute)(T, T)>
u32 on_halfwords(u32 a, u32 b) {
  const auto half = [&](int i) { return u16(compute(T(field<T>(a, i)), T(field<T>(b, i)))); };
  return half(0) | u32{half(1)} << 16;
}
template <class T, T (*compute)(T, T)>
T then_relu(T a, T b) {
  return maximum<T>(compute(a, b), 0);
}

template <class T>
T add_with_carry(T a, T b, bool carry) {
  return a + b + carry;
}
template <class T>
bool carry_out(T a, T b, bool carry) {
  return (u128{a} + b + carry) >> 8 * sizeof(T) != 0;
}

// clang-format off
constexpr Form kIntegerForms[] = {
    simd_form<add<u32>>("add.{s,u}{16,32}"),
    simd_form<add<u64>>("add.{s,u}64"),
    simd_form<subtract<u32>>("sub.{s,u}{16,32}"),
    simd_form<subtract<u64>>("sub.{s,u}64"),
    form<[](s32 a, s32 b) { return saturate(s64{a} + b); }>("add.sat.s32"),
    form<[](s32 a, s32 b) { return saturate(s64{a} - b); }>("sub.sat.s32"),
    form<add_with_carry<u32>>("sum.b32"),
    form<add_with_carry<u64>>("sum.b64"),
    form<carry_out<u32>>("carry.b32"),
    form<carry_out<u64>>("carry.b64"),

    simd_form<multiply<u32>>("mul.lo.{s,u}{16,32}"),
    simd_form<multiply<u64>>("mul.lo.{s,u}64"),
    simd_form<multiply_add<u32>>("mad.lo.{s,u}{16,32}"),
    form<multiply_add<u64>>("mad.lo.{s,u}64"),
    form<multiply_wide<s16, s32>>("mul.wide.s16"),
    form<multiply_wide<u16, u32>>("mul.wide.u16"),
    simd_form<multiply_wide<s32, s64>>("mul.wide.s32"),
    simd_form<multiply_wide<u32, u64>>("mul.wide.u32"),
    form<multiply_add_wide<s16, s32>>("mad.wide.s16"),
    form<multiply_add_wide<u16, u32>>("mad.wide.u16"),
    simd_form<multiply_add_wide<s32, s64>>("mad.wide.s32"),
    simd_form<multiply_add_wide<u32, u64>>("mad.wide.u32"),
    form<multiply_high<s16, s32>>("mul.hi.s16"),
    form<multiply_high<u16, u32>>("mul.hi.u16"),
    simd_form<multiply_high<s32, s64>>("mul.hi.s32"),
    simd_form<multiply_high<u32, u64>>("mul.hi.u32"),
    form<multiply_high<s64, s128>>("mul.hi.s64"),
    form<multiply_high<u64, u128>>("mul.hi.u64"),
    form<multiply_add_high<s16, s32>>("mad.hi.s16"),
    form<multiply_add_high<u16, u32>>("mad.hi.u16"),
    form<multiply_add_high<s32, s64>>("mad.hi.s32"),
    form<multiply_add_high<u32, u64>>("mad.hi.u32"),
    form<multiply_add_high<s64, s128>>("mad.hi.s64"),
    form<multiply_add_high<u64, u128>>("mad.hi.u64"),
    form<[](s32 a, s32 b, s32 c) { return saturate((s64{a} * b >> 32) + c); }>("mad.hi.sat.s32"),
    form<multiply24<s32, 0>>("mul24.lo.s32"),
    form<multiply24<u32, 0>>("mul24.lo.u32"),
    form<multiply24<s32, 16>>("mul24.hi.s32"),
    form<multiply24<u32, 16>>("mul24.hi.u32"),
    form<multiply_add24<s32, 0>>("mad24.lo.s32"),
    form<multiply_add24<u32, 0>>("mad24.lo.u32"),
    form<multiply_add24<s32, 16>>("mad24.hi.s32"),
    form<multiply_add24<u32, 16>>("mad24.hi.u32"),
    form<[](s32 a, s32 b, s32 c) { return saturate(s64{multiply24<s32, 16>(a, b)} + c); }>(
        "mad24.hi.sat.s32"),

    form<divide<s16>>("div.s16"), form<divide<s32>>("div.s32"), form<divide<s64>>("div.s64"),
    form<divide<u16>>("div.u16"), form<divide<u32>>("div.u32"), form<divide<u64>>("div.u64"),
    form<remainder<s16>>("rem.s16"), form<remainder<u16>>("rem.u16"),
    form<remainder<s32>>("rem.s32"), form<remainder<u32>>("rem.u32"),
    form<remainder<s64>>("rem.s64"), form<remainder<u64>>("rem.u64"),

    simd_form<negate<u32>>("neg.s{16,32}"), form<negate<u64>>("neg.s64"),
    form<absolute<s16>>("abs.s16"), simd_form<absolute<s32>>("abs.s32"),
    form<absolute<s64>>("abs.s64"),
    form<minimum<s16>>("min.s16"), simd_form<minimum<s32>>("min.s32"),
    form<minimum<u16>>("min.u16"), simd_form<minimum<u32>>("min.u32"),
    form<minimum<s64>>("min.s64"), form<minimum<u64>>("min.u64"),
    form<maximum<s16>>("max.s16"), simd_form<maximum<s32>>("max.s32"),
    form<maximum<u16>>("max.u16"), simd_form<maximum<u32>>("max.u32"),
    form<maximum<s64>>("max.s64"), form<maximum<u64>>("max.u64"),
    form<then_relu<s32, minimum>>("min.relu.s32 min.s32.relu"),
    form<then_relu<s32, maximum>>("max.relu.s32 max.s32.relu"),
    form<absolute_difference_plus<s16>>("sad.s16"), form<absolute_difference_plus<u16>>("sad.u16"),
    form<absolute_difference_plus<s32>>("sad.s32"), form<absolute_difference_plus<u32>>("sad.u32"),
    form<absolute_difference_plus<s64>>("sad.s64"), form<absolute_difference_plus<u64>>("sad.u64"),

    form<on_halfwords<u16, add>>("add.{s,u}16x2"),
    form<on_halfwords<s16, minimum>>("min.s16x2"), form<on_halfwords<u16, minimum>>("min.u16x2"),
    form<on_halfwords<s16, maximum>>("max.s16x2"), form<on_halfwords<u16, maximum>>("max.u16x2"),
    form<on_halfwords<s16, then_relu<s16, minimum>>>("min.relu.s16x2 min.s16x2.relu"),
    form<on_halfwords<s16, then_relu<s16, maximum>>>("max.relu.s16x2 max.s16x2.relu"),

    form<dot_product<u8, u8, 0>>("dp4a.u32.u32"), form<dot_product<u8, s8, 0>>("dp4a.u32.s32"),
    form<dot_product<s8, u8, 0>>("dp4a.s32.u32"), form<dot_product<s8, s8, 0>>("dp4a.s32.s32"),
    form<dot_product<u16, u8, 0>>("dp2a.lo.u32.u32"), form<dot_product<u16, u8, 2>>("dp2a.hi.u32.u32"),
    form<dot_product<u16, s8, 0>>("dp2a.lo.u32.s32"), form<dot_product<u16, s8, 2>>("dp2a.hi.u32.s32"),
    form<dot_product<s16, u8, 0>>("dp2a.lo.s32.u32"), form<dot_product<s16, u8, 2>>("dp2a.hi.s32.u32"),
    form<dot_product<s16, s8, 0>>("dp2a.lo.s32.s32"), form<dot_product<s16, s8, 2>>("dp2a.hi.s32.s32"),
};
// clang-format on

}  // namespace

std::span<const Form> integer_forms() { return kIntegerForms; }

}  // namespace stages::cpu
