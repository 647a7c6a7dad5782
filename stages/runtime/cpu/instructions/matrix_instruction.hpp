#pragma once

#include <vector>
#include "stages/runtime/cpu/instructions/decoders.hpp"
#include "stages/runtime/cpu/tensor/fragment.hpp"

namespace stages::cpu {

// What the instructions of the tensor cores have in common.

// The modifiers whose meaning depends on their order.
struct MatrixModifiers {
  MatrixShape shape;
  std::vector<bool> by_rows;  // for each .row or .col
  std::vector<Element> elements;

  static MatrixModifiers take(Builder& builder);
};

inline Type register_type(const Element& element) {
  return element.bits == 64 ? Type::b64 : Type::b32;
}

// The first `count` registers of an operand.
Slots read_registers(Builder& builder, std::size_t operand, Type type, std::size_t count);
// If the instruction's first operand has more registers than there are values, those repeat.
void assign_registers(Builder& builder, Type type, const Slots& values);

// Emits an op that waits for the whole warp, and then runs `finish`. The mask is its first source.
Op& emit_warp_meeting(Builder& builder, Handler finish, const Slots& results, Slots sources);
// For `finish`. It reports a warp of which only these lanes have come.
void expect_whole_warp(const Op& op, Warp& warp, Mask lanes);

// matrix_moves.cpp
void decode_fragment_load(Builder& builder);
void decode_fragment_store(Builder& builder);

}  // namespace stages::cpu
