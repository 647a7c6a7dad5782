#pragma once

#include <fmt/format.h>

#include <optional>
#include <vector>

#include "stages/runtime/cpu/decode/assembler.hpp"
#include "stages/runtime/cpu/decode/fusion.hpp"
#include "stages/runtime/cpu/decode/layout.hpp"
#include "stages/runtime/cpu/decode/mnemonic.hpp"
#include "stages/runtime/cpu/decode/slots.hpp"

namespace stages::cpu {

using Slots = std::vector<Slot>;

// Turns one function into ops. The decoder of each instruction reads operands with `source`,
// computes into temporaries, and hands those to `assign`, which drops the copy where it can.
// Whatever does not fit throws Unsupported.
class Builder {
 public:
  Builder(Assembler& assembler, Routine& routine);
  void build();

  Mnemonic mnemonic;  // of the instruction being decoded
  std::size_t operand_count() const { return instruction_->operands.size(); }
  const ptx::Operand& operand(std::size_t index) const;
  Assembler& assembler() const { return assembler_; }
  Routine& routine() const { return routine_; }

  Slot source(const ptx::Operand& operand, Type type);
  Slot source(std::size_t index, Type type) { return source(operand(index), type); }
  // The elements of {a, b}, of a vector register, or the two halves of a 128-bit one.
  std::vector<ptx::Operand> parts(const ptx::Operand& operand) const;
  void assign(const ptx::Operand& destination, Type type, Slot value);
  void assign(Type type, Slot value) { assign(operand(0), type, value); }
  // For `d` or `d|p`.
  void assign_pair(Type type, Slot value, Slot predicate);

  Slot constant(u64 bits, Type type) { return assembler_.constant(bits, width_of(type)); }
  Slot temporary(Type type);
  Slots temporaries(Type type, std::size_t count);
  Slot carry_flag();
  // The op that does the instruction's own work. It takes its role from the opcode table.
  Op& emit(Handler run, const Slots& results, const Slots& sources);
  // An op that only computes a value on the way there.
  Op& emit_step(std::string_view name, Handler run, const Slots& results, const Slots& sources);
  Op& last_op() { return routine_.ops.back(); }
  // A guard for an op that only some of the instruction's lanes are to run.
  Slot guard_where(Slot condition);
  Slot compute(const Form& form, const Slots& sources);
  Slot compute(std::string_view form, const Slots& sources);
  Op& emit_jump(Handler run, const ptx::Operand& label, const Slots& sources = {});

  const ptx::Instruction& instruction() const { return *instruction_; }
  const Fusions& fusions() const { return fusions_; }
  // Keeps the factors of the current instruction, a fused product, for the sums that take it in.
  void keep_factors(const Slots& factors, Type type);
  const Slots& factors_of(const ptx::Instruction& product) const { return factors_.at(&product); }

  // Null if the operand does not name a variable.
  const ptx::Variable* variable(const ptx::Operand& operand) const;
  bool is_kernel_parameter(const ptx::Operand& operand) const;
  // Where a variable of this function lies, in its frame's local memory or among the parameters.
  Range place_of(const ptx::Operand& operand) const;

 private:
  void place_variables();
  void count_writes();
  void decode(const ptx::Instruction& instruction);
  void decode_block(const BasicBlock& block, const Placement* next);
  void emit_flow(std::string_view name, Handler run, Role role);
  void jump_to_block(int block);
  void resolve_jumps();

  Slot new_register(Width width, bool temporary);
  Slot register_slot(const ptx::Operand& operand);
  Width register_width(const ptx::Operand& operand) const;
  Slot address_source(const ptx::Operand& operand, Type type);
  Slot resize(Slot value, Width from, Width to, bool sign);
  bool redirect_result(Slot from, Slot to);

  Assembler& assembler_;
  Routine& routine_;
  const ptx::Function& function_;
  const InstructionSet& set_;
  Layout layout_;
  Fusions fusions_;
  std::unordered_map<const ptx::Instruction*, Slots> factors_;  // of the fused products
  std::unordered_map<int, Slot> slots_;                         // by PTX register and part
  std::vector<u8> writes_;                                      // by PTX register; stops at 2
  std::optional<Slot> carry_flag_;
  std::vector<Jump> jumps_;  // to a block, until resolve_jumps
  std::vector<std::size_t> block_starts_;
  std::vector<std::size_t> latches_;

  const ptx::Instruction* instruction_ = nullptr;
  const Opcode* opcode_ = nullptr;
  std::size_t first_op_ = 0;
  Slot guard_ = kAlwaysTrue;
  Mask guard_flip_ = 0;
};

}  // namespace stages::cpu
