// Decodes an instruction to its row in the tables of forms, and applies its modes.

#include <cfenv>

#include "stages/runtime/cpu/base/simd.hpp"
#include "stages/runtime/cpu/instructions/decoders.hpp"
#include "stages/runtime/cpu/instructions/form.hpp"

namespace stages::cpu {
namespace {

const Op* run_rounded(const Op& op, Warp& warp, Mask lanes) {
  std::fesetround(static_cast<int>(op.immediate));
  const Op* const next = op.inner(op, warp, lanes);
  std::fesetround(FE_TONEAREST);
  return next;
}

// fesetround also sets the x87 unit, which takes ten times as long. Only a half's rounding reads
// that.
const Op* run_rounded_quickly(const Op& op, Warp& warp, Mask lanes) {
#ifdef __x86_64__
  const unsigned control = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(control | static_cast<unsigned>(op.immediate) << 3);
  const Op* const next = op.inner(op, warp, lanes);
  __builtin_ia32_ldmxcsr(control);
  return next;
#else
  return run_rounded(op, warp, lanes);
#endif
}

Slot compute_fused(Builder& builder, const Modes& modes, const Fusion& fusion, const Slots& terms,
                   Type type) {
  const bool subtracts = builder.instruction().opcode() == "sub";
  const auto negative = [&](Slot value) {
    return builder.compute(fmt::format("neg.{}", name_of(type)), {value});
  };
  Slots sources = builder.factors_of(*fusion.product);
  sources.push_back(terms[2 - fusion.operand]);
  if (fusion.negated != (subtracts && fusion.operand == 2)) sources[0] = negative(sources[0]);
  if (subtracts && fusion.operand == 1) sources[2] = negative(sources[2]);
  return modes.compute(builder, fmt::format("fma.{}", name_of(type)), sources);
}

}  // namespace

Modes Modes::take(Mnemonic& mnemonic) {
  Modes modes{mnemonic.take_one_of({"rn", "rz", "rm", "rp"}), mnemonic.take("ftz")};
  for (const std::string_view limit : {"sat", "relu", "satfinite"}) {
    if (mnemonic.take(limit)) modes.limits.push_back(limit);
  }
  return modes;
}

int Modes::host_rounding() const {
  return rounding == "rz"   ? FE_TOWARDZERO
         : rounding == "rm" ? FE_DOWNWARD
         : rounding == "rp" ? FE_UPWARD
                            : FE_TONEAREST;
}

Slot Modes::before(Builder& builder, Slot operand, Type type) const {
  if (!flush || !is_float(type) || type == Type::f64) return operand;
  return builder.compute(fmt::format("ftz.{}", name_of(type)), {operand});
}

Slot Modes::compute(Builder& builder, std::string_view name, const Slots& sources) const {
  const Form* flushed = flush ? find_form(fmt::format("flushed.{}", name)) : nullptr;
  const Form* form = flushed != nullptr ? flushed : find_form(name);
  if (form == nullptr) throw Unsupported();
  const Slot result = builder.compute(*form, sources);
  if (!rounding.empty() && rounding != "rn") {
    // The vectorised code of some conversions is right only when rounding to nearest.
    Op& op = builder.last_op();
    op.inner = form->portable;
    op.run = has_simd() && (form->result == Type::f32 || form->result == Type::f64)
                 ? run_rounded_quickly
                 : run_rounded;
    op.immediate = host_rounding();
  }
  return result;
}

Slot Modes::after(Builder& builder, Slot result, Type type) const {
  result = before(builder, result, type);
  for (const std::string_view limit : limits) {
    result = builder.compute(fmt::format("{}.{}", limit, name_of(type)), {result});
  }
  return result;
}

void decode_arithmetic(Builder& builder) {
  Modes modes;
  if (find_form(builder.mnemonic.rest()) == nullptr) modes = Modes::take(builder.mnemonic);
  const std::string name = builder.mnemonic.rest();
  const Form* form = find_form(name);
  if (form == nullptr || builder.operand_count() != form->source_count + 1U) throw Unsupported();
  builder.mnemonic.drop_all();

  Slots sources;
  for (std::size_t i = 0; i < form->source_count; ++i) {
    const Type type = form->sources[i];
    sources.push_back(modes.before(builder, builder.source(i + 1, type), type));
  }
  const Fusions& fusions = builder.fusions();
  // Only the sums need a fused product, so it is not computed here.
  if (fusions.products.contains(&builder.instruction()))
    return builder.keep_factors(sources, form->result);
  const auto sum = fusions.sums.find(&builder.instruction());
  const Slot result = sum != fusions.sums.end()
                          ? compute_fused(builder, modes, sum->second, sources, form->result)
                          : modes.compute(builder, name, sources);
  builder.assign(form->result, modes.after(builder, result, form->result));
}

// As in the hardware, a subtraction adds the complement, so its carry means "no borrow".
void decode_add_or_carry(Builder& builder) {
  Mnemonic& mnemonic = builder.mnemonic;
  const bool carry_in = mnemonic.opcode().ends_with('c');
  const bool carry_out = mnemonic.take("cc");
  if (!carry_in && !carry_out) {
    decode_arithmetic(builder);
    return;
  }
  const Type type = mnemonic.take_type();
  const u32 bits = 8 * bytes_of(type);
  const bool subtracts = mnemonic.opcode().starts_with("sub");
  Slots terms = {builder.source(1, type), builder.source(2, type)};
  if (subtracts) terms[1] = builder.compute(fmt::format("not.b{}", bits), {terms[1]});
  if (mnemonic.opcode().starts_with("mad")) {
    const std::string_view half = mnemonic.take_one_of({"lo", "hi"});
    terms = {builder.compute(fmt::format("mul.{}.{}", half, name_of(type)), terms),
             builder.source(3, type)};
  }
  terms.push_back(carry_in ? builder.carry_flag() : builder.constant(subtracts, Type::pred));
  const Slot sum = builder.compute(fmt::format("sum.b{}", bits), terms);
  if (carry_out) {
    builder.compute(fmt::format("carry.b{}", bits), terms);
    builder.last_op().slots[0] = builder.carry_flag();
  }
  builder.assign(type, sum);
}

}  // namespace stages::cpu
