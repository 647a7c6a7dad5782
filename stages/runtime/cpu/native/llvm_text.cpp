#include "stages/runtime/cpu/native/llvm_text.hpp"
#include <fmt/ranges.h>
#include <bit>
#include <ranges>

namespace stages::cpu {

namespace {

Ssa repeated(const Ssa& like, const std::string& text) {
  return {like.element, like.lanes,
          like.lanes == 0 ? text : fmt::format("splat ({} {})", like.element, text)};
}

}  // namespace

int Ssa::bits() const {
  if (element == "float") return 32;
  return element.starts_with('i') ? std::stoi(std::string(element.substr(1))) : 64;
}

Ssa Ssa::literal(s64 value) const {
  const int unused = 64 - bits();
  return repeated(*this,
                  std::to_string(static_cast<s64>(static_cast<u64>(value) << unused) >> unused));
}

// A float is written as the double of the same value.
Ssa Ssa::real(f64 value) const {
  return repeated(*this, fmt::format("0x{:016X}", std::bit_cast<u64>(value)));
}

std::string_view integer_type(int bits) {
  return bits == 1 ? "i1" : bits == 8 ? "i8" : bits == 16 ? "i16" : bits == 32 ? "i32" : "i64";
}

Ssa integers(std::string_view element, std::span<const s32> values) {
  return {element, static_cast<int>(values.size()),
          fmt::format("<{} {}>", element, fmt::join(values, fmt::format(", {} ", element)))};
}

Ssa LlvmText::define(std::string_view element, int lanes, std::string_view text) {
  Ssa result{element, lanes, fmt::format("%v{}", ++names_)};
  line("{} = {}", result.name, text);
  return result;
}

Ssa LlvmText::binary(std::string_view operation, const Ssa& a, const Ssa& b) {
  return define(a.element, a.lanes, fmt::format("{} {}, {}", operation, a.typed(), b.name));
}

Ssa LlvmText::compare(std::string_view condition, const Ssa& a, const Ssa& b) {
  return define("i1", a.lanes,
                fmt::format("{}cmp {} {}, {}", a.element.starts_with('i') ? 'i' : 'f', condition,
                            a.typed(), b.name));
}

Ssa LlvmText::select(const Ssa& condition, const Ssa& a, const Ssa& b) {
  return define(a.element, a.lanes,
                fmt::format("select {}, {}, {}", condition.typed(), a.typed(), b.typed()));
}

Ssa LlvmText::cast(std::string_view operation, const Ssa& value, std::string_view element) {
  if (value.element == element) return value;
  return define(
      element, value.lanes,
      fmt::format("{} {} to {}", operation, value.typed(), Ssa{element, value.lanes}.type()));
}

Ssa LlvmText::resize(const Ssa& value, int bits, bool sign) {
  return cast(bits < value.bits() ? "trunc" : sign ? "sext" : "zext", value, integer_type(bits));
}

// LLVM's parser declares an intrinsic by itself, for the types of the call.
Ssa LlvmText::intrinsic(std::string_view name, std::initializer_list<Ssa> arguments) {
  return call(*arguments.begin(), fmt::format("@llvm.{}", name), arguments);
}

Ssa LlvmText::call(const Ssa& like, std::string_view function,
                   std::initializer_list<Ssa> arguments) {
  const std::string text =
      fmt::format("call {} {}({})", like.type(), function,
                  fmt::join(arguments | std::views::transform(&Ssa::typed), ", "));
  if (like.element != "void") return define(like.element, like.lanes, text);
  line("{}", text);
  return like;
}

Ssa LlvmText::splat(const Ssa& scalar, int lanes) {
  if (!scalar.name.starts_with('%')) return repeated({scalar.element, lanes}, scalar.name);
  const Ssa one = vector_of({&scalar, 1});
  return define(
      scalar.element, lanes,
      fmt::format("shufflevector {0}, {0}, <{1} x i32> zeroinitializer", one.typed(), lanes));
}

Ssa LlvmText::extract(const Ssa& vector, const Ssa& index) {
  return define(vector.element, 0,
                fmt::format("extractelement {}, {}", vector.typed(), index.typed()));
}

Ssa LlvmText::vector_of(std::span<const Ssa> scalars) {
  Ssa vector{scalars[0].element, static_cast<int>(scalars.size()), "poison"};
  for (std::size_t i = 0; i < scalars.size(); ++i)
    vector =
        define(vector.element, vector.lanes,
               fmt::format("insertelement {}, {}, i32 {}", vector.typed(), scalars[i].typed(), i));
  return vector;
}

Ssa LlvmText::shuffle(const Ssa& a, const Ssa& b, std::span<const s32> indices) {
  return define(a.element, static_cast<int>(indices.size()),
                fmt::format("shufflevector {}, {}, {}", a.typed(), b.typed(),
                            integers("i32", indices).typed()));
}

Ssa LlvmText::to_bits(const Ssa& flags) {
  return define(integer_type(flags.lanes), 0,
                fmt::format("bitcast {} to i{}", flags.typed(), flags.lanes));
}

Ssa LlvmText::to_flags(const Ssa& bits) {
  return define("i1", bits.bits(),
                fmt::format("bitcast {} to <{} x i1>", bits.typed(), bits.bits()));
}

Ssa LlvmText::variable(const Ssa& like) {
  Ssa pointer{"ptr", 0, fmt::format("%v{}", ++names_)};
  variables += fmt::format("{} = alloca {}, align 16\n", pointer.name, like.type());
  return pointer;
}

Ssa LlvmText::offset(const Ssa& pointer, const Ssa& bytes) {
  return define("ptr", bytes.lanes,
                fmt::format("getelementptr i8, {}, {}", pointer.typed(), bytes.typed()));
}

Ssa LlvmText::load(const Ssa& like, const Ssa& pointer, bool never_changes) {
  return define(like.element, like.lanes,
                fmt::format("load {}, {}, align 1{}", like.type(), pointer.typed(),
                            never_changes ? ", !invariant.load !0" : ""));
}

void LlvmText::store(const Ssa& value, const Ssa& pointer) {
  line("store {}, {}, align 1", value.typed(), pointer.typed());
}

void LlvmText::branch(const Ssa& condition, std::string_view yes, std::string_view no) {
  line("br {}, label %{}, label %{}", condition.typed(), yes, no);
}

void LlvmText::expect(const Ssa& condition, std::string_view otherwise) {
  const std::string next = new_label();
  line("br {}, label %{}, label %{}, !prof !1", condition.typed(), next, otherwise);
  start(next);
}

}  // namespace stages::cpu
