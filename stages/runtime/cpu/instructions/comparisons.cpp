// setp, set and slct. Every comparison is one of a few forms, with its operands swapped or its
// result inverted.

#include <cmath>

#include "stages/runtime/cpu/instructions/decoders.hpp"
#include "stages/runtime/cpu/instructions/lanewise.hpp"

namespace stages::cpu {
namespace {

template <class T>
bool equal(T a, T b) {
  return a == b;
}
template <class T>
bool less(T a, T b) {
  return a < b;
}
template <class T>
bool at_most(T a, T b) {
  return a <= b;
}
template <class T>
bool apart(T a, T b) {
  return std::islessgreater(a, b);
}
template <class T>
bool unordered(T a, T b) {
  return std::isunordered(a, b);
}

// clang-format off
constexpr Form kComparisonForms[] = {
    simd_form<equal<u32>>("equal.{s,u}32"), simd_form<equal<u64>>("equal.{s,u}64"),
    simd_form<less<s32>>("less.s32"), simd_form<less<s64>>("less.s64"),
    simd_form<less<u32>>("less.u32"), simd_form<less<u64>>("less.u64"),
    simd_form<equal<f32>>("equal.f32"), simd_form<equal<f64>>("equal.f64"),
    simd_form<less<f32>>("less.f32"), simd_form<less<f64>>("less.f64"),
    simd_form<at_most<f32>>("at_most.f32"), simd_form<at_most<f64>>("at_most.f64"),
    form<apart<f32>>("apart.f32"), form<apart<f64>>("apart.f64"),
    form<unordered<f32>>("unordered.f32"), form<unordered<f64>>("unordered.f64"),
};

struct Comparison {
  std::string_view name;
  std::string_view form;
  bool swapped;
  bool inverted;
};
constexpr Comparison kOfIntegers[] = {
    {"eq", "equal", false, false}, {"ne", "equal", false, true},
    {"lt", "less", false, false}, {"le", "less", true, true},
    {"gt", "less", true, false}, {"ge", "less", false, true},
    {"lo", "less", false, false}, {"ls", "less", true, true},
    {"hi", "less", true, false}, {"hs", "less", false, true},
};
constexpr Comparison kOfFloats[] = {
    {"eq", "equal", false, false}, {"neu", "equal", false, true},
    {"ne", "apart", false, false}, {"equ", "apart", false, true},
    {"lt", "less", false, false}, {"geu", "less", false, true},
    {"gt", "less", true, false}, {"leu", "less", true, true},
    {"le", "at_most", false, false}, {"gtu", "at_most", false, true},
    {"ge", "at_most", true, false}, {"ltu", "at_most", true, true},
    {"nan", "unordered", false, false}, {"num", "unordered", false, true},
};
// clang-format on

// The comparison of operands 1 and 2, and the logic that joins it with operand 3.
class Test {
 public:
  Test(Builder& builder, Type type)
      : builder_(builder),
        type_(type),
        modes_{.flush = builder.mnemonic.take("ftz")},
        logic_(builder.mnemonic.take_one_of({"and", "or", "xor"})) {
    using Table = std::span<const Comparison>;
    for (const Comparison& comparison : is_float(type) ? Table(kOfFloats) : Table(kOfIntegers)) {
      if (builder.mnemonic.take(comparison.name)) comparison_ = &comparison;
    }
    if (comparison_ == nullptr) throw Unsupported();
  }

  // `upper` picks the second of a pair of halves.
  Slot compare(bool upper = false) const {
    Slots operands = {widened(1, upper), widened(2, upper)};
    if (comparison_->swapped) std::swap(operands[0], operands[1]);
    const char kind = is_float(type_) ? 'f' : is_signed(type_) ? 's' : 'u';
    const int bits = bytes_of(type_) == 8 ? 64 : 32;
    const Slot result =
        builder_.compute(fmt::format("{}.{}{}", comparison_->form, kind, bits), operands);
    builder_.last_op().immediate = comparison_->inverted ? kAllLanes : 0;
    return result;
  }

  Slot join(Slot truth) const {
    if (logic_.empty()) return truth;
    return builder_.compute(fmt::format("{}.pred", logic_),
                            {truth, builder_.source(3, Type::pred)});
  }

 private:
  Slot widened(std::size_t index, bool upper) const {
    Slot value = modes_.before(builder_, builder_.source(index, type_), type_);
    if (upper) value = builder_.compute("shr.u32", {value, builder_.constant(16, Type::u32)});
    if (type_ == Type::f16 || type_ == Type::f16x2) return builder_.compute("cvt.f32.f16", {value});
    if (is_half(type_)) return builder_.compute("cvt.f32.bf16", {value});
    if (bytes_of(type_) != 2) return value;
    return builder_.compute(is_signed(type_) ? "cvt.s32.s16" : "cvt.u32.u16", {value});
  }

  Builder& builder_;
  Type type_;
  Modes modes_;
  std::string_view logic_;
  const Comparison* comparison_ = nullptr;
};

// What `set` writes for true.
u32 truth_in(Type type) {
  switch (type) {
    case Type::f32:
      return 0x3F80'0000;
    case Type::f16:
    case Type::f16x2:
      return 0x3C00;
    case Type::bf16:
    case Type::bf16x2:
      return 0x3F80;
    default:
      return ~0U;
  }
}

}  // namespace

std::span<const Form> comparison_forms() { return kComparisonForms; }

void decode_setp(Builder& builder) {
  const Type type = builder.mnemonic.take_type();
  const Test test(builder, type);
  const Slot first = test.compare();
  if (builder.operand(0).kind != ptx::Operand::Kind::Pair) {
    builder.assign(Type::pred, test.join(first));
    return;
  }
  const Slot second =
      is_half_pair(type) ? test.compare(true) : builder.compute("not.pred", {first});
  builder.assign_pair(Type::pred, test.join(first), test.join(second));
}

void decode_set(Builder& builder) {
  const Type result_type = builder.mnemonic.take_type();
  const Type type = builder.mnemonic.take_type();
  const Test test(builder, type);
  const auto as_number = [&](bool upper) {
    return builder.compute("selp.b32",
                           {builder.constant(truth_in(result_type), Type::b32),
                            builder.constant(0, Type::b32), test.join(test.compare(upper))});
  };
  Slot result = as_number(false);
  if (is_half_pair(type)) result = builder.compute("join.b32", {result, as_number(true)});
  builder.assign(result_type, result);
}

void decode_slct(Builder& builder) {
  const Modes modes{.flush = builder.mnemonic.take("ftz")};
  const Type type = builder.mnemonic.take_type();
  const Type tested_type = builder.mnemonic.take_type();
  const Slot tested = modes.before(builder, builder.source(3, tested_type), tested_type);
  const Slot first = tested_type == Type::f32
                         ? builder.compute("at_most.f32", {builder.constant(0, Type::f32), tested})
                         : builder.compute("less.s32", {builder.constant(-1, Type::s32), tested});
  builder.assign(type, builder.compute(fmt::format("selp.{}", name_of(type)),
                                       {builder.source(1, type), builder.source(2, type), first}));
}

}  // namespace stages::cpu
