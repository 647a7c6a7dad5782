#include "stages/runtime/cpu/tensor/product.hpp"
#include <algorithm>
#include <cmath>
#include "stages/runtime/cpu/base/floats.hpp"
#include "stages/runtime/cpu/base/half.hpp"
#include "stages/runtime/cpu/base/simd.hpp"

namespace stages::cpu {

// The arithmetic is an H100's, bit for bit.
namespace {

constexpr int kMostFloats = 512;  // in one matrix
constexpr int kMostBits = 4096;
constexpr int kKeptFractionBits = 25;
constexpr int kExponentOfZero = -10'000;
constexpr int kColumnsAtOnce = 8;

// Calls take(place, bits) for each element.
void for_each_element(const Fragment& fragment, void* const* registers, const auto& take) {
  const int bits = fragment.element.bits;
  const int per_register = fragment.element.per_register();
  const u64 mask = ~u64{0} >> (64 - bits);
  for (int index = 0; index < fragment.per_lane; ++index) {
    const void* const lanes = registers[index / per_register];
    const int shift = index % per_register * bits;
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const u64 word =
          bits == 64 ? static_cast<const u64*>(lanes)[lane] : static_cast<const u32*>(lanes)[lane];
      take(fragment.places[index * kWarpSize + lane], word >> shift & mask);
    }
  }
}

void write_elements(const Fragment& fragment, void* const* registers, const auto& bits_at) {
  const int per_register = fragment.element.per_register();
  for (int index = 0; index < fragment.per_lane; ++index) {
    void* const lanes = registers[index / per_register];
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const u64 bits = bits_at(fragment.places[index * kWarpSize + lane]);
      if (fragment.element.bits == 64) {
        static_cast<u64*>(lanes)[lane] = bits;
      } else {
        u32& word = static_cast<u32*>(lanes)[lane];
        word = static_cast<u32>(index % per_register == 0 ? bits : word | bits << 16);
      }
    }
  }
}

struct Registers {
  void* const* d;
  void* const* a;
  void* const* b;
  void* const* c;
};

f64 value_of(u64 bits, const Element& element) {
  if (element.bits == 64) return std::bit_cast<f64>(bits);
  if (element.exponent_bits == 8) {
    const auto word = static_cast<u32>(bits << (32 - element.bits));
    return std::bit_cast<f32>(word >> element.ignored_bits << element.ignored_bits);
  }
  if ((bits & 0x7C00) == 0x7C00) return widen(F16{static_cast<u16>(bits)});
  // In the bits of a double, a half has only another bias. Subnormal doubles are slow, though.
  const f64 magnitude = (bits & 0x7C00) == 0
                            ? static_cast<int>(bits & 0x3FF) * 0x1p-24
                            : std::bit_cast<f64>(((bits & 0x7FFF) + ((1023 - 15) << 10)) << 42);
  return std::bit_cast<f64>(std::bit_cast<u64>(magnitude) | bits >> 15 << 63);
}

u64 bits_of(f64 value, const Element& element) {
  if (element.bits == 64) return std::bit_cast<u64>(value);
  if (element.bits == 16) return narrow<F16>(value).bits;
  return std::bit_cast<u32>(canonical(static_cast<f32>(value)));
}

using Values = std::array<f64, kMostFloats>;

void read_values(const Fragment& fragment, void* const* registers, Values& values) {
  for_each_element(fragment, registers,
                   [&](int place, u64 bits) { values[place] = value_of(bits, fragment.element); });
}

// As the format stores it: a subnormal number has the least one.
int exponent_of(f64 value, int least) {
  const int exponent = static_cast<int>(std::bit_cast<u64>(value) >> 52 & 0x7FF) - 1023;
  return exponent == -1023 || exponent == 1024 ? kExponentOfZero : std::max(exponent, least);
}

// The finite elements of a matrix, with their exponents. The others count as 0.
struct Factors {
  Values values;
  std::array<int, kMostFloats> exponents;
  bool all_finite = true;

  Factors(const Fragment& fragment, const Values& given) {
    for (int i = 0; i < fragment.rows * fragment.columns; ++i) {
      exponents[i] = exponent_of(given[i], fragment.element.least_exponent());
      values[i] = exponents[i] == kExponentOfZero ? 0 : given[i];
      all_finite &= values[i] == given[i];
    }
  }
};

// A float is rounded towards zero, but overflows to infinity. A half is rounded to the nearest.
f64 rounded_sum(f64 sum, const Element& element) {
  if (element.bits == 16) return widen(narrow<F16>(sum)) + 0.0;
  if (std::fabs(sum) >= 0x1p128) return sum * INFINITY;
  const auto nearest = static_cast<f32>(sum);
  const u32 too_large = std::fabs(nearest) > std::fabs(sum) ? 1 : 0;
  return std::bit_cast<f32>(std::bit_cast<u32>(nearest) - too_large) + 0.0;
}

// One step of the products for some columns of one row. All its terms, the sum so far among them,
// are aligned with the largest exponent and cut off, and then added exactly.
struct FusedSum {
  const MatrixProduct& product;
  const Factors& a;
  const Factors& b;
  const Element& element;  // of the sum

  void add(int row, int column, int first, int end, f64* sums) const {
    const int least = element.least_exponent();
    const int k = product.a.columns;
    const int n = product.b.columns;
    std::array<int, kColumnsAtOnce> largest;
    for (int j = 0; j < kColumnsAtOnce; ++j)
      largest[j] = std::max(exponent_of(sums[j], least), least - 7);
    for (int i = first; i < end; ++i) {
      for (int j = 0; j < kColumnsAtOnce; ++j)
        largest[j] =
            std::max(largest[j], a.exponents[row * k + i] + b.exponents[i * n + column + j]);
    }
    std::array<f64, kColumnsAtOnce> scale;
    std::array<f64, kColumnsAtOnce> units{};
    for (int j = 0; j < kColumnsAtOnce; ++j)
      scale[j] = power_of_two(kKeptFractionBits - largest[j]);
    for (int i = first; i < end; ++i) {
      for (int j = 0; j < kColumnsAtOnce; ++j)
        units[j] +=
            static_cast<s32>(a.values[row * k + i] * b.values[i * n + column + j] * scale[j]);
    }
    for (int j = 0; j < kColumnsAtOnce; ++j) {
      if (!std::isfinite(sums[j])) continue;
      units[j] += static_cast<s32>(sums[j] * scale[j]);
      sums[j] = rounded_sum(units[j] * power_of_two(largest[j] - kKeptFractionBits), element);
    }
  }
};

void multiply_floats(const MatrixProduct& product, const Values& a, const Values& b, Values& sums) {
  const int k = product.a.columns;
  const int n = product.b.columns;
  const Factors left(product.a, a);
  const Factors right(product.b, b);
  const FusedSum fused{product, left, right,
                       product.c.element.bits == 32 ? product.c.element : product.d.element};
  for (int first = 0; first < k; first += product.fused_terms) {
    const int end = std::min(first + product.fused_terms, k);
    for (int place = 0; place < product.a.rows * n; place += kColumnsAtOnce) {
      for (int at = place; !(left.all_finite && right.all_finite) && at < place + kColumnsAtOnce;
           ++at) {
        for (int i = first; i < end; ++i) {
          const f64 term = a[at / n * k + i] * b[i * n + at % n];
          if (!std::isfinite(term)) sums[at] += term;
        }
      }
      fused.add(place / n, place % n, first, end, &sums[place]);
    }
  }
}

[[gnu::noinline]] void multiply_doubles(const MatrixProduct& product, const Values& a,
                                        const Values& b, Values& sums) {
  const int k = product.a.columns;
  const int n = product.b.columns;
  for (int place = 0; place < product.a.rows * n; ++place) {
    for (int i = 0; i < k; ++i)
      sums[place] = std::fma(a[place / n * k + i], b[i * n + place % n], sums[place]);
  }
}

// An H100 has no such instruction, and uses ordinary ones.
void multiply_quads(const Element& result, const Values& a, const Values& b, Values& sums) {
  for (int place = 0; place < 32 * 8; ++place) {
    const int row = place / 8;
    const bool starts_with_c = result.bits == 16;
    auto sum = static_cast<f32>(starts_with_c ? sums[place] : 0);
    for (int i = 0; i < 4; ++i)
      sum += static_cast<f32>(a[row * 4 + i] * b[i * 32 + row / 8 * 8 + place % 8]);
    sums[place] = starts_with_c ? sum : sum + static_cast<f32>(sums[place]);
  }
}

void multiply_integers(const MatrixProduct& product, const Registers& registers) {
  const auto read = [](const Fragment& fragment, void* const* from, auto& values) {
    const int unused = fragment.element.is_signed ? 64 - fragment.element.bits : 0;
    for_each_element(fragment, from, [&](int place, u64 bits) {
      values[place] = static_cast<s32>(static_cast<s64>(bits << unused) >> unused);
    });
  };
  std::array<s32, kMostBits> a;
  std::array<s32, kMostBits> b;
  std::array<s32, kMostFloats> c;
  read(product.a, registers.a, a);
  read(product.b, registers.b, b);
  read(product.c, registers.c, c);
  const int k = product.a.columns;
  const int n = product.b.columns;
  write_elements(product.d, registers.d, [&](int place) {
    s64 sum = c[place];
    for (int i = 0; i < k; ++i) {
      const s64 left = a[place / n * k + i];
      const s64 right = b[i * n + place % n];
      sum += product.differs ? left ^ right : left * right;
    }
    return static_cast<u32>(product.saturates ? std::clamp<s64>(sum, INT32_MIN, INT32_MAX) : sum);
  });
}

void multiply_any_floats(const MatrixProduct& product, const Registers& registers) {
  Values a;
  Values b;
  Values sums;
  read_values(product.a, registers.a, a);
  read_values(product.b, registers.b, b);
  read_values(product.c, registers.c, sums);
  if (product.in_quads) {
    multiply_quads(product.d.element, a, b, sums);
  } else if (product.a.element.bits == 64) {
    std::fesetround(product.rounding);
    multiply_doubles(product, a, b, sums);
    std::fesetround(FE_TONEAREST);
  } else {
    multiply_floats(product, a, b, sums);
  }
  write_elements(product.d, registers.d,
                 [&](int place) { return bits_of(sums[place], product.d.element); });
}

SIMD_HANDLER void multiply_with_simd(const MatrixProduct& product, const Registers& registers) {
  multiply_any_floats(product, registers);
}

}  // namespace

void multiply(const MatrixProduct& product, std::span<void* const> registers) {
  void* const* const a = registers.data() + product.d.registers();
  void* const* const b = a + product.a.registers();
  const Registers parts{registers.data(), a, b, b + product.b.registers()};
  if (!product.a.element.is_float()) return multiply_integers(product, parts);
  has_simd() ? multiply_with_simd(product, parts) : multiply_any_floats(product, parts);
}

}  // namespace stages::cpu
