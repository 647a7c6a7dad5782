#pragma once

#include <string_view>
#include <utility>

#include "stages/runtime/cpu/decode/builder.hpp"

namespace stages::cpu {

// Each decode_* emits the ops for the Builder's current instruction. opcodes.cpp says which is
// called for which opcode.

// arithmetic.cpp
void decode_arithmetic(Builder& builder);  // anything in the tables of forms
void decode_add_or_carry(Builder& builder);
// What an instruction's modifiers ask for around its form.
struct Modes {
  std::string_view rounding;  // rn, rz, rm or rp; empty means rn
  bool flush = false;
  std::vector<std::string_view> limits;  // sat, relu, satfinite

  static Modes take(Mnemonic& mnemonic);
  int host_rounding() const;  // FE_TONEAREST and the like
  Slot before(Builder& builder, Slot operand, Type type) const;
  Slot compute(Builder& builder, std::string_view name, const Slots& sources) const;
  Slot after(Builder& builder, Slot result, Type type) const;
};

// comparisons.cpp, conversions.cpp, moves.cpp, video.cpp
void decode_setp(Builder& builder);
void decode_set(Builder& builder);
void decode_slct(Builder& builder);
void decode_cvt(Builder& builder);
void decode_mov(Builder& builder);
void decode_cvta(Builder& builder);
void decode_isspacep(Builder& builder);
void decode_video(Builder& builder);
std::pair<Slot, Width> read_special_register(Builder& builder, std::string_view name);

// addresses.cpp: the operand `[base+offset]`, in the state space that the mnemonic names.
struct Address {
  Slot base;
  s64 offset;
  Space space;
  bool ordered = false;

  static Address take(Builder& builder, const ptx::Operand& operand);
  static Address in(Space space, Builder& builder, const ptx::Operand& operand);
  Op& emit(Builder& builder, Handler run, Access::Kind kind, u32 bytes, const Slots& results,
           Slots sources) const;
  // These access a vector. A guard other than the instruction's own comes from
  // Builder::guard_where.
  Slots load(Builder& builder, Type type, std::size_t count, Slot guard = kAlwaysTrue) const;
  void store(Builder& builder, Type type, const Slots& values, Slot guard = kAlwaysTrue) const;
};
bool take_memory_order(Mnemonic& mnemonic);  // true if the access is meant to see other threads
u32 take_vector_size(Mnemonic& mnemonic);

// loads.cpp, atomics.cpp, async_copies.cpp, textures.cpp, surfaces.cpp
void decode_ld(Builder& builder);
void decode_st(Builder& builder);
void decode_atomic(Builder& builder);
void decode_fence(Builder& builder);
void decode_cp(Builder& builder);
void decode_mbarrier(Builder& builder);
void decode_tex(Builder& builder);
void decode_surface_access(Builder& builder);

// matrix_products.cpp, matrix_moves.cpp
void decode_mma(Builder& builder);
void decode_wmma(Builder& builder);
void decode_ldmatrix(Builder& builder);
void decode_stmatrix(Builder& builder);
void decode_movmatrix(Builder& builder);

// collectives.cpp
const Op* run_collective(const Op& op, Warp& warp, Mask lanes);
void decode_barrier(Builder& builder);
void decode_shfl(Builder& builder);
void decode_vote(Builder& builder);
void decode_match(Builder& builder);
void decode_redux(Builder& builder);
void decode_elect(Builder& builder);
void decode_activemask(Builder& builder);

// control.cpp
void decode_bra(Builder& builder);
void decode_brx(Builder& builder);
void decode_call(Builder& builder);
void decode_ret(Builder& builder);
void decode_exit(Builder& builder);
void decode_trap(Builder& builder);
void decode_nanosleep(Builder& builder);
const Op* run_branch(const Op& op, Warp& warp, Mask lanes);
const Op* run_return(const Op& op, Warp& warp, Mask lanes);
const Op* run_frame_address(const Op& op, Warp& warp, Mask lanes);
const Op* run_nothing(const Op& op, Warp& warp, Mask lanes);
const Op* run_unsupported(const Op& op, Warp& warp, Mask lanes);

}  // namespace stages::cpu
