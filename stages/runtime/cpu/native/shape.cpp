#include "stages/runtime/cpu/native/shape.hpp"
#include <algorithm>
#include <bit>

namespace stages::cpu {

namespace {

constexpr u64 kLargestWord = UINT32_MAX;

Shape with_range(Shape shape, u64 least, u64 most) {
  const bool fits = least <= most && most <= kLargestWord;
  shape.least = fits ? least : 0;
  shape.most = fits ? most : ~u64{0};
  shape.zero_bits = std::min(shape.zero_bits, 32);
  if (shape.least == shape.most) shape.zero_bits = std::countr_zero(static_cast<u32>(least));
  return shape;
}

bool is_bounded(const Shape& shape) { return shape.most <= kLargestWord; }

Shape sum_of(const Shape& a, const Shape& b, bool subtracts = false) {
  if (!a.regular || !b.regular) return Shape::varying();
  Shape sum{.regular = true, .zero_bits = std::min(a.zero_bits, b.zero_bits)};
  for (int lane = 0; lane < kWarpSize; ++lane)
    sum.offsets[lane] =
        static_cast<s32>(a.offsets[lane] + (subtracts ? -s64{b.offsets[lane]} : b.offsets[lane]));
  if (!is_bounded(a) || !is_bounded(b)) return sum;
  return subtracts ? with_range(sum, a.least - b.most, a.most - b.least)
                   : with_range(sum, a.least + b.least, a.most + b.most);
}

Shape product_of(const Shape& a, const Shape& b) {
  if (a.is_constant() && !b.is_constant()) return product_of(b, a);
  if (!a.regular || !(b.is_constant() || (a.is_uniform() && b.is_uniform())))
    return Shape::varying();
  Shape product{.regular = true, .zero_bits = a.zero_bits + b.zero_bits};
  for (int lane = 0; lane < kWarpSize; ++lane)
    product.offsets[lane] = static_cast<s32>(a.offsets[lane] * b.least);
  return is_bounded(a) && is_bounded(b) ? with_range(product, a.least * b.least, a.most * b.most)
                                        : with_range(product, 1, 0);
}

// and, or, xor and shr with a constant work on the base's bits and on the offsets' bits apart.
Shape bitwise_with_constant(std::string_view operation, bool is_signed_shift, const Shape& a,
                            u32 constant) {
  if (!a.regular || !a.offsets_are_low_bits() || (operation == "shr" && constant >= 32))
    return Shape::varying();
  const auto apply = [&](u32 value) {
    return operation == "and"   ? value & constant
           : operation == "or"  ? value | constant
           : operation == "xor" ? value ^ constant
                                : value >> constant;
  };
  Shape result = Shape::uniform();
  for (int lane = 0; lane < kWarpSize; ++lane)
    result.offsets[lane] = static_cast<s32>(apply(a.offsets[lane]) - apply(0));
  const auto most = static_cast<u32>(std::min(a.most, kLargestWord));
  if (operation == "shr") {
    result.zero_bits = std::max(a.zero_bits - static_cast<int>(constant), 0);
    return is_signed_shift && most > INT32_MAX ? result
                                               : with_range(result, apply(a.least), apply(most));
  }
  if (a.least == a.most) return with_range(result, apply(most), apply(most));
  if (operation == "and") {
    result.zero_bits = std::max(a.zero_bits, std::countr_zero(constant));
    return with_range(result, 0,
                      result.zero_bits >= 32
                          ? 0
                          : std::min(most, constant) >> result.zero_bits << result.zero_bits);
  }
  result.zero_bits = std::min(a.zero_bits, std::countr_zero(constant));
  return with_range(result, operation == "or" ? a.least : 0, u64{most} + constant);
}

// Compilers write a sum as `or` when its terms have no bit in common.
bool lies_below_bits_of(const Shape& low, const Shape& high) {
  if (!low.regular || !high.regular || !is_bounded(low) || std::ranges::min(low.offsets) < 0)
    return false;
  int free_bits = high.zero_bits;
  for (const s32 offset : high.offsets)
    free_bits = std::min(free_bits, std::countr_zero(static_cast<u32>(offset)));
  return low.most + std::ranges::max(low.offsets) < u64{1} << free_bits;
}

// Whether a bound lies between two groups, as in threadIdx.x < 32.
bool compares_whole_groups(const Shape& a, const Shape& b) {
  const Shape& spread = a.is_uniform() ? b : a;
  if (!spread.regular || !spread.offsets_are_low_bits()) return false;
  const int bits = std::bit_width(static_cast<u32>(std::ranges::max(spread.offsets)));
  return b.is_uniform() ? b.zero_bits >= bits : a.is_constant() && std::countr_one(a.least) >= bits;
}

Shape word_shape(std::string_view operation, const Form& form, std::span<const Shape> s) {
  const bool low_half = form.names.contains(".lo.");
  if (operation == "mov") return s[0];
  if (operation == "add" || operation == "sub") return sum_of(s[0], s[1], operation == "sub");
  if (operation == "neg") return sum_of(Shape::of_constant(0), s[0], true);
  if (operation == "not") return sum_of(Shape::of_constant(kLargestWord), s[0], true);
  if (operation == "mul" && low_half) return product_of(s[0], s[1]);
  if (operation == "mad" && low_half) return sum_of(product_of(s[0], s[1]), s[2]);
  if (operation == "shl" && s[1].is_constant() && s[1].least < 32)
    return product_of(s[0], Shape::of_constant(u64{1} << s[1].least));
  if (operation == "or" && (lies_below_bits_of(s[0], s[1]) || lies_below_bits_of(s[1], s[0])))
    return sum_of(s[0], s[1]);
  if ((operation == "and" || operation == "or" || operation == "xor" || operation == "shr") &&
      s[1].is_constant())
    return bitwise_with_constant(operation, is_signed(form.result), s[0],
                                 static_cast<u32>(s[1].least));
  return Shape::varying();
}

Shape extended(Shape index, s64 scale, bool is_signed_index) {
  constexpr s64 kLargestScale = 1 << 24;
  if (index.is_uniform() || scale == 0 || scale > kLargestScale || scale < -kLargestScale)
    return Shape::varying();
  index.scale = scale;
  index.signed_index = is_signed_index;
  return index;
}

Shape wide_shape(std::string_view operation, const Form& form, std::span<const Shape> s) {
  const bool from_signed = is_signed(form.sources[0]);
  if (operation == "mov") return s[0];
  if (form.names == "cvt.s64.s32" || form.names == "cvt.u64.u32")
    return extended(s[0], 1, from_signed);
  if (form.names.contains(".wide.") && s[1].is_constant() &&
      (operation == "mul" || s[2].is_uniform()))
    return extended(s[0], from_signed ? static_cast<s32>(s[1].least) : static_cast<s64>(s[1].least),
                    from_signed);
  if (s.size() != 2) return Shape::varying();
  if (operation == "add" && s[0].is_uniform() && s[1].is_extended()) return s[1];
  if (!s[0].is_extended() || !s[1].is_uniform()) return Shape::varying();
  if (operation == "add" || operation == "sub") return s[0];
  if (!s[1].is_constant()) return Shape::varying();
  if (operation == "shl" && s[1].least < 32)
    return extended(s[0].index(), s[0].scale * (s64{1} << s[1].least), s[0].signed_index);
  if (form.names.starts_with("mul.lo") && s[1].least <= kLargestWord)
    return extended(s[0].index(), s[0].scale * static_cast<s64>(s[1].least), s[0].signed_index);
  return Shape::varying();
}

Shape special_shape(const Form& form, std::span<const Shape> sources) {
  const std::string_view operation = form.names.substr(0, form.names.find('.'));
  if (is_float(form.result) || is_float(form.sources[0]) || form.names.contains("x2") ||
      form.names.contains(".sat"))
    return Shape::varying();
  if (form.names == "cvt.u32.u64" && sources[0].is_extended())
    return sum_of(
        Shape::uniform(),
        product_of(sources[0].index(), Shape::of_constant(static_cast<u32>(sources[0].scale))));
  if (operation == "less" && bytes_of(form.sources[0]) == 4 &&
      compares_whole_groups(sources[0], sources[1]))
    return Shape::uniform();
  if (bytes_of(form.result) == 8) return wide_shape(operation, form, sources);
  return bytes_of(form.result) == 4 && bytes_of(form.sources[0]) == 4
             ? word_shape(operation, form, sources)
             : Shape::varying();
}

}  // namespace

Shape Shape::of_constant(u64 value) {
  return {.regular = true,
          .zero_bits = std::countr_zero(static_cast<u32>(value)),
          .least = value,
          .most = value};
}

bool Shape::is_consecutive(int lanes) const {
  for (int lane = 0; lane < lanes; ++lane) {
    if (offsets[lane] != lane) return false;
  }
  return regular;
}

bool Shape::offsets_are_low_bits() const {
  return std::ranges::all_of(offsets, [&](s32 offset) {
    return offset >= 0 && std::bit_width(static_cast<u32>(offset)) <= zero_bits;
  });
}

Shape Shape::index() const {
  Shape plain = *this;
  plain.scale = 0;
  plain.signed_index = false;
  return plain;
}

Shape common_shape(const Shape& one, const Shape& other) {
  if (one == other) return one;
  if (one.scale != other.scale || one.signed_index != other.signed_index) return Shape::varying();
  Shape common{.scale = one.scale, .signed_index = one.signed_index};
  if (!one.regular || !other.regular || one.offsets != other.offsets) return common;
  common.regular = true;
  common.offsets = one.offsets;
  common.zero_bits = std::min(one.zero_bits, other.zero_bits);
  // A range that grows is given up at once, so that the analysis of a loop ends.
  if (one.least <= other.least && other.most <= one.most)
    std::tie(common.least, common.most) = std::tie(one.least, one.most);
  return common;
}

Shape result_shape(const Form& form, std::span<const Shape> sources, int lanes) {
  Shape shape = special_shape(form, sources);
  std::fill(shape.offsets.begin() + lanes, shape.offsets.end(), 0);
  return !shape.regular && std::ranges::all_of(sources, &Shape::is_uniform) ? Shape::uniform()
                                                                            : shape;
}

}  // namespace stages::cpu
