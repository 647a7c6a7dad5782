#pragma once

#include <string_view>
#include "stages/runtime/cpu/base/numbers.hpp"

namespace stages::cpu {

// A type of matrix element. Several that are narrower than a register lie in one, lowest first.
struct Element {
  std::string_view name;
  int bits;
  int exponent_bits = 0;  // 0 for an integer
  int ignored_bits = 0;   // at the end of the fraction
  bool is_signed = false;

  constexpr bool is_float() const { return exponent_bits > 0; }
  constexpr int register_bits() const { return bits == 64 ? 64 : 32; }
  constexpr int per_register() const { return register_bits() / bits; }
  constexpr int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
};

inline constexpr Element kElements[] = {{"f16", 16, 5},
                                        {"bf16", 16, 8},
                                        {"tf32", 32, 8, 13},
                                        {"f32", 32, 8},
                                        {"f64", 64, 11},
                                        {"e4m3", 8, 4},
                                        {"e5m2", 8, 5},
                                        {"s32", 32, 0, 0, true},
                                        {"s8", 8, 0, 0, true},
                                        {"s4", 4, 0, 0, true},
                                        {"u8", 8},
                                        {"u4", 4},
                                        {"b1", 1}};

// Null if there is none.
constexpr const Element* element_named(std::string_view name) {
  for (const Element& element : kElements) {
    if (element.name == name) return &element;
  }
  return nullptr;
}

}  // namespace stages::cpu
