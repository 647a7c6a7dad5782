#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "stages/runtime/cpu/base/lanes.hpp"
#include "stages/runtime/cpu/ir/opcode.hpp"
#include "stages/runtime/cpu/ir/type.hpp"

namespace stages::ptx {
struct Instruction;
}

namespace stages::cpu {

// Where an operand lives: a byte offset, with the Bank in its two low bits. A predicate is one
// Mask there; any other value is 32 lanes of 4 bytes, or of 8 for the 64-bit types.
using Slot = u32;
enum class Bank : u32 {
  Frame,    // the registers of one call
  Uniform,  // the same for the whole block: constants, kernel parameters, %ctaid
  Thread,   // %tid and %warpid
};
constexpr Bank bank_of(Slot slot) { return static_cast<Bank>(slot & 3); }
constexpr Slot slot_in(Bank bank, u32 offset) { return offset | static_cast<u32>(bank); }
inline constexpr Slot kAlwaysTrue = 0;  // every frame starts with this predicate

// A list of any length. The first few slots lie within the op, so that the common instructions
// find their operands without following a pointer.
class Operands {
 public:
  int size() const { return size_; }
  Slot operator[](int index) const { return index < kNear ? near_[index] : far_[index - kNear]; }
  Slot& operator[](int index) { return index < kNear ? near_[index] : far_[index - kNear]; }
  void push_back(Slot slot) {
    if (size_ >= kNear) far_.emplace_back();
    (*this)[size_++] = slot;
  }

 private:
  static constexpr int kNear = 7;
  std::array<Slot, kNear> near_{};
  int size_ = 0;
  std::vector<Slot> far_;
};

enum class Space : u8 { Generic, Global, Shared, Local };

// What an op does to memory.
struct Access {
  enum class Kind : u8 { None, Load, Store, Atomic, Texture };
  Kind kind = Kind::None;
  Space space = Space::Generic;  // shared and local addresses have 32 bits, the others 64
  u8 bytes = 0;                  // for each lane
  bool ordered = false;          // volatile, or with a memory order: meant to see other threads
};

struct Op;
class Warp;
// Executes the op for `lanes`, of which there is at least one, and returns the op to go on with.
using Handler = const Op* (*)(const Op& op, Warp& warp, Mask lanes);

// An operation that computes each lane's result from that lane's operands alone.
struct Form {
  // In a table, mnemonics between spaces, where "add.{s32,u32}" stands for two. In an op, just one.
  std::string_view names;
  Handler portable;
  Handler simd;  // or null
  Type result;
  std::array<Type, 4> sources;
  u8 source_count;
};

// An op of Role::AsyncCopy without operands has one of these as its immediate, or else the number
// of groups that may stay in flight.
inline constexpr s64 kCommitGroup = -1;
inline constexpr s64 kWaitAll = -2;

inline constexpr int kNoRegister = -1;
inline constexpr int kWindowCount = 64;  // see Op::site

// One step of a warp. A PTX instruction decodes to one op, or to a few.
struct alignas(64) Op {
  // What the interpreter reads for every op fits into the first cache line.
  Handler run = nullptr;
  Slot guard = kAlwaysTrue;
  Mask guard_flip = 0;  // all ones for @!p
  s64 immediate = 0;    // an address's offset, a branch's distance in ops, or a mode
  Access access;
  u8 results = 0;
  u8 site = 0;           // which of the block's remembered windows a memory access tries first
  bool counted = false;  // true for exactly one op of each instruction
  bool watched = false;  // the observers are told of it
  // The results, then the sources. The first source of a memory access is its address.
  Operands slots;

  Role role = Role::Compute;
  bool is_syncthreads = false;  // barrier 0, for the whole block, with nothing to reduce
  u16 matrix_flops = 0;         // for each lane, of a product on the tensor cores
  u32 number = 0;               // among the ops of all routines of the program
  Handler inner = nullptr;      // what `run` falls back on, or finishes with
  Handler wrapped = nullptr;    // what `run` was before a pass put another handler around it
  const void* data = nullptr;   // a CallSite, a row of a table, or one of Routine::details
  std::string_view name;        // "add.s32": the form, or else the instruction's mnemonic
  const Form* form = nullptr;   // for an op that works lane by lane
  // These two are null for the jumps and returns that the layout adds.
  const Opcode* opcode = nullptr;
  const ptx::Instruction* instruction = nullptr;
  // For each slot, its place in Routine::registers, or kNoRegister if it is not in the frame.
  // Registers that are never live together share a slot, so an analysis must go by these.
  std::vector<int> registers;
  int guard_register = kNoRegister;

  Slot source(int index) const { return slots[results + index]; }
  int source_count() const { return slots.size() - results; }
  bool guarded() const { return guard != kAlwaysTrue || guard_flip != 0; }
};

}  // namespace stages::cpu
