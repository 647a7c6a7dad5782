#include <algorithm>

#include "stages/runtime/cpu/instructions/lanewise.hpp"

namespace stages::cpu {
namespace {

template <class T>
constexpr u32 kBitCount = 8 * sizeof(T);

template <class T>
T same(T a) {
  return a;
}
template <class T>
T bit_and(T a, T b) {
  return a & b;
}
template <class T>
T bit_or(T a, T b) {
  return a | b;
}
template <class T>
T bit_xor(T a, T b) {
  return a ^ b;
}
template <class T>
T bit_not(T a) {
  return ~a;
}
template <class T>
T logical_not(T a) {
  return a == 0;
}
template <class T>
T select(T a, T b, bool first) {
  return first ? a : b;
}

// A predicate is one mask, so its logic needs no loop over lanes.
template <auto compute, u8 operands>
constexpr Form predicate_form(std::string_view names) {
  const Handler run = [](const Op& op, Warp& warp, Mask lanes) {
    const Mask a = warp.predicate(op.slots[1]);
    if constexpr (operands == 1) {
      warp.set_predicate(op.slots[0], lanes, compute(a));
    } else {
      warp.set_predicate(op.slots[0], lanes, compute(a, warp.predicate(op.slots[2])));
    }
    return &op + 1;
  };
  return {names, run, nullptr, Type::pred, {Type::pred, Type::pred}, operands};
}

// Unlike C++, PTX defines shifts by the width or more.
template <class T>
T shift_left(T a, u32 by) {
  return (a << (by & (kBitCount<T> - 1))) & -T{by < kBitCount<T>};
}
template <class T>
T shift_right(T a, u32 by) {
  if constexpr (std::is_signed_v<T>) return a >> (by < kBitCount<T> ? by : kBitCount<T> - 1);
  return (a >> (by & (kBitCount<T> - 1))) & -T{by < kBitCount<T>};
}

template <bool left, bool clamp>
u32 funnel_shift(u32 low, u32 high, u32 by) {
  by = clamp ? std::min(by, 32U) : by & 31;
  const u64 both = u64{high} << 32 | low;
  return left ? both << by >> 32 : both >> by;
}

u64 low_bits(u32 count) { return shift_left<u64>(1, count) - 1; }

template <class T>
T reverse_bits(T a) {
  T reversed = 0;
  for (u32 i = 0; i < kBitCount<T>; ++i, a >>= 1) reversed = reversed << 1 | (a & 1);
  return reversed;
}

template <class T, bool as_shift>
u32 find_top_bit(T a) {
  const auto bits = static_cast<std::make_unsigned_t<T>>(a < 0 ? ~a : a);
  if (bits == 0) return ~0U;
  return as_shift ? std::countl_zero(bits) : std::bit_width(bits) - 1;
}

// The ISA allows positions and lengths up to 255. Only the 32-bit forms ignore the bits above.
template <class T>
constexpr u32 kFieldLimit = sizeof(T) == 4 ? 0xFF : ~0U;

template <class T>
T extract_field(T a, u32 position, u32 length) {
  position &= kFieldLimit<T>;
  length &= kFieldLimit<T>;
  if (length == 0) return 0;
  const T shifted = shift_right(a, position);
  if (length >= kBitCount<T>) return shifted;
  const u32 unused = kBitCount<T> - length;
  return static_cast<T>(to_stored(shifted) << unused) >> unused;
}

template <class T>
T insert_field(T field, T into, u32 position, u32 length) {
  position &= kFieldLimit<T>;
  const auto mask = static_cast<T>(shift_left(low_bits(length & kFieldLimit<T>), position));
  return (into & ~mask) | (shift_left(field, position) & mask);
}

template <class T, bool clamp>
T extend_field(T a, u32 length) {
  return extract_field(a, 0, clamp ? std::min(length, 32U) : length & 31);
}

template <bool clamp>
u32 field_mask(u32 position, u32 length) {
  return clamp ? shift_left(low_bits(length), position) : low_bits(length & 31) << (position & 31);
}

u32 find_nth_set_bit(u32 mask, u32 base, s32 offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : ~0U;
  const s32 step = offset > 0 ? 1 : -1;
  for (u32 bit = base; bit < 32; bit += step) {
    if ((mask >> bit & 1) != 0) offset -= step;
    if (offset == 0) return bit;
  }
  return ~0U;
}

u32 look_up_logic(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
  for (u32 row = 0; row < 8; ++row) {
    if ((table >> row & 1) == 0) continue;
    result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  }
  return result;
}

// Each digit of the selector picks one of the eight bytes; adding 8 picks that byte's sign.
u32 permute(u32 a, u32 b, u32 selector) {
  u32 result = 0;
  for (int i = 0; i < 4; ++i, selector >>= 4) {
    const auto byte = static_cast<s8>((u64{b} << 32 | a) >> 8 * (selector & 7));
    result |= u32{static_cast<u8>((selector & 8) != 0 ? byte >> 7 : byte)} << 8 * i;
  }
  return result;
}

template <u32... selectors>
u32 permute_in_mode(u32 a, u32 b, u32 which) {
  return permute(a, b, std::array{selectors...}[which & 3]);
}

// clang-format off
constexpr Form kBitForms[] = {
    simd_form<same<u32>>("mov.b32"), simd_form<same<u64>>("mov.b64"),
    simd_form<select<u32>>("selp.{b,s,u}{16,32}"), simd_form<select<f32>>("selp.f32"),
    simd_form<select<u64>>("selp.{b,s,u}64"), simd_form<select<f64>>("selp.f64"),
    simd_form<[](u32 low, u32 high) { return u64{high} << 32 | low; }>("join.b64"),
    form<[](u16 low, u16 high) { return u32{high} << 16 | low; }>("join.b32"),
    form<[](u8 low, u8 high) { return static_cast<u16>(high << 8 | low); }>("join.b16"),

    simd_form<bit_and<u32>>("and.b{16,32}"), simd_form<bit_and<u64>>("and.b64"),
    simd_form<bit_or<u32>>("or.b{16,32}"), simd_form<bit_or<u64>>("or.b64"),
    simd_form<bit_xor<u32>>("xor.b{16,32}"), simd_form<bit_xor<u64>>("xor.b64"),
    simd_form<bit_not<u32>>("not.b{16,32}"), form<bit_not<u64>>("not.b64"),
    form<logical_not<u16>>("cnot.b16"), form<logical_not<u32>>("cnot.b32"),
    form<logical_not<u64>>("cnot.b64"),
    form<look_up_logic>("lop3.b32"),
    predicate_form<same<Mask>, 1>("mov.pred"), predicate_form<bit_not<Mask>, 1>("not.pred"),
    predicate_form<bit_and<Mask>, 2>("and.pred"), predicate_form<bit_or<Mask>, 2>("or.pred"),
    predicate_form<bit_xor<Mask>, 2>("xor.pred"),

    simd_form<shift_left<u32>>("shl.b{16,32}"), simd_form<shift_left<u64>>("shl.b64"),
    form<shift_right<u16>>("shr.{b,u}16"), form<shift_right<s16>>("shr.s16"),
    simd_form<shift_right<u32>>("shr.{b,u}32"), simd_form<shift_right<s32>>("shr.s32"),
    simd_form<shift_right<u64>>("shr.{b,u}64"), form<shift_right<s64>>("shr.s64"),
    form<funnel_shift<true, true>>("shf.l.clamp.b32"), form<funnel_shift<true, false>>("shf.l.wrap.b32"),
    form<funnel_shift<false, true>>("shf.r.clamp.b32"), form<funnel_shift<false, false>>("shf.r.wrap.b32"),

    form<[](u32 a) -> u32 { return std::popcount(a); }>("popc.b32"),
    form<[](u64 a) -> u32 { return std::popcount(a); }>("popc.b64"),
    form<[](u32 a) -> u32 { return std::countl_zero(a); }>("clz.b32"),
    form<[](u64 a) -> u32 { return std::countl_zero(a); }>("clz.b64"),
    form<reverse_bits<u32>>("brev.b32"), form<reverse_bits<u64>>("brev.b64"),
    form<find_top_bit<u32, false>>("bfind.u32"), form<find_top_bit<u32, true>>("bfind.shiftamt.u32"),
    form<find_top_bit<s32, false>>("bfind.s32"), form<find_top_bit<s32, true>>("bfind.shiftamt.s32"),
    form<find_top_bit<u64, false>>("bfind.u64"), form<find_top_bit<u64, true>>("bfind.shiftamt.u64"),
    form<find_top_bit<s64, false>>("bfind.s64"), form<find_top_bit<s64, true>>("bfind.shiftamt.s64"),
    form<find_nth_set_bit>("fns.b32"),

    form<extract_field<u32>>("bfe.u32"), form<extract_field<s32>>("bfe.s32"),
    form<extract_field<u64>>("bfe.u64"), form<extract_field<s64>>("bfe.s64"),
    form<insert_field<u32>>("bfi.b32"), form<insert_field<u64>>("bfi.b64"),
    form<extend_field<u32, true>>("szext.clamp.u32"), form<extend_field<u32, false>>("szext.wrap.u32"),
    form<extend_field<s32, true>>("szext.clamp.s32"), form<extend_field<s32, false>>("szext.wrap.s32"),
    form<field_mask<true>>("bmsk.clamp.b32"), form<field_mask<false>>("bmsk.wrap.b32"),

    form<permute>("prmt.b32"),
    form<permute_in_mode<0x3210, 0x4321, 0x5432, 0x6543>>("prmt.b32.f4e"),
    form<permute_in_mode<0x5670, 0x6701, 0x7012, 0x0123>>("prmt.b32.b4e"),
    form<permute_in_mode<0x0000, 0x1111, 0x2222, 0x3333>>("prmt.b32.rc8"),
    form<permute_in_mode<0x3210, 0x3211, 0x3222, 0x3333>>("prmt.b32.ecl"),
    form<permute_in_mode<0x0000, 0x1110, 0x2210, 0x3210>>("prmt.b32.ecr"),
    form<permute_in_mode<0x1010, 0x3232, 0x1010, 0x3232>>("prmt.b32.rc16"),
};
// clang-format on

}  // namespace

std::span<const Form> bit_forms() { return kBitForms; }

}  // namespace stages::cpu
