#include <fmt/format.h>
#include <algorithm>
#include "stages/runtime/cpu/engine/warp.hpp"
#include "stages/runtime/cpu/instructions/matrix_instruction.hpp"
#include "stages/runtime/cpu/tensor/product.hpp"

namespace stages::cpu {

// mma.sync and wmma.mma.
namespace {

constexpr int kMostProductRegisters = 32;

const Op* finish_product(const Op& op, Warp& warp, Mask lanes) {
  expect_whole_warp(op, warp, lanes);
  std::array<void*, kMostProductRegisters> registers;
  std::size_t count = 0;
  for (int i = 0; i < op.slots.size(); ++i) {
    if (i != op.results) registers[count++] = warp.at<void>(op.slots[i]);  // all but the mask
  }
  multiply(*static_cast<const MatrixProduct*>(op.data), {registers.data(), count});
  return &op + 1;
}

Slots emit_product(Builder& builder, const MatrixProduct& product, const Slots& a, const Slots& b,
                   const Slots& c) {
  const Slots d = builder.temporaries(register_type(product.d.element), product.d.registers());
  Slots sources = a;
  sources.insert(sources.end(), b.begin(), b.end());
  sources.insert(sources.end(), c.begin(), c.end());
  if (d.size() + sources.size() > kMostProductRegisters) throw Unsupported();
  Op& op = emit_warp_meeting(builder, finish_product, d, sources);
  op.data = builder.routine().details.emplace_back(std::make_shared<MatrixProduct>(product)).get();
  op.matrix_flops = static_cast<u16>(product.operations_per_lane());
  return d;
}

// The elements are in PTX's order: D, A, B, C.
MatrixProduct product_of(MatrixShape shape, const std::vector<Element>& elements) {
  const auto [m, n, k] = shape;
  const auto fills_tiles = [&](const Element& factor) {
    return shape.k % (4 * factor.per_register()) == 0;
  };
  if (elements.size() != 4 || m == 0 || m % 8 != 0 || n == 0 || n % 8 != 0 || m * n > 256 ||
      k == 0 || k * elements[1].bits * std::max(m, n) > 1 << 14 || !fills_tiles(elements[1]) ||
      !fills_tiles(elements[2]))
    throw Unsupported();
  return {fragment_of(Matrix::A, shape, elements[1]), fragment_of(Matrix::B, shape, elements[2]),
          fragment_of(Matrix::Accumulator, shape, elements[3]),
          fragment_of(Matrix::Accumulator, shape, elements[0])};
}

MatrixProduct quad_product_of(const MatrixModifiers& given) {
  if (given.by_rows.size() != 2) throw Unsupported();
  return {.a = quad_fragment_of(Matrix::A, given.by_rows[0], given.elements[1]),
          .b = quad_fragment_of(Matrix::B, given.by_rows[1], given.elements[2]),
          .c = quad_fragment_of(Matrix::Accumulator, true, given.elements[3]),
          .d = quad_fragment_of(Matrix::Accumulator, true, given.elements[0]),
          .in_quads = true};
}

Slots read_fragment(Builder& builder, std::size_t operand, const Fragment& fragment) {
  return read_registers(builder, operand, register_type(fragment.element), fragment.registers());
}

// An H100 widens 8-bit floats to halves, multiplies the lower and then the upper half of each
// register, and adds C last.
Slots emit_eight_bit_product(Builder& builder, const MatrixProduct& given) {
  const Element half = *element_named("f16");
  const MatrixProduct halves = product_of({given.a.rows, given.b.columns, given.a.columns / 2},
                                          {given.d.element, half, half, given.d.element});
  Slots sums(halves.d.registers(), builder.constant(0, Type::b32));
  for (const int shift : {0, 16}) {
    const auto widened = [&](std::size_t operand, const Fragment& fragment) {
      Slots values = read_fragment(builder, operand, fragment);
      for (Slot& value : values) {
        value = builder.compute(
            fmt::format("cvt.rn.f16x2.{}x2", fragment.element.name),
            {builder.compute("shr.b32", {value, builder.constant(shift, Type::u32)})});
      }
      return values;
    };
    const Slots a = widened(1, given.a);
    sums = emit_product(builder, halves, a, widened(2, given.b), sums);
  }
  const Slots c = read_fragment(builder, 3, given.c);
  if (c.size() != sums.size()) throw Unsupported();
  for (std::size_t i = 0; i < sums.size(); ++i)
    sums[i] =
        builder.compute(given.d.element.bits == 16 ? "add.f16x2" : "add.f32", {sums[i], c[i]});
  return sums;
}

void decode_product(Builder& builder, MatrixProduct product) {
  Mnemonic& mnemonic = builder.mnemonic;
  product.saturates = !product.a.element.is_float() && mnemonic.take("satfinite");
  product.rounding = Modes{mnemonic.take_one_of({"rn", "rz", "rm", "rp"})}.host_rounding();
  if (mnemonic.take("popc")) product.differs = mnemonic.take_one_of({"and", "xor"}) == "xor";
  if (product.a.element.is_float() && product.a.element.bits == 8)
    return assign_registers(builder, Type::b32, emit_eight_bit_product(builder, product));
  const Slots a = read_fragment(builder, 1, product.a);
  const Slots b = read_fragment(builder, 2, product.b);
  const Slots c = read_fragment(builder, 3, product.c);
  assign_registers(builder, register_type(product.d.element),
                   emit_product(builder, product, a, b, c));
}

}  // namespace

void decode_mma(Builder& builder) {
  const MatrixModifiers given = MatrixModifiers::take(builder);
  const bool in_quads =
      given.elements.size() == 4 && given.elements[1].bits == 16 && given.shape.k == 4;
  decode_product(builder,
                 in_quads ? quad_product_of(given) : product_of(given.shape, given.elements));
}

void decode_wmma(Builder& builder) {
  const std::string_view action = builder.mnemonic.take_one_of({"load", "store", "mma"});
  if (action == "load") return decode_fragment_load(builder);
  if (action == "store") return decode_fragment_store(builder);
  MatrixModifiers given = MatrixModifiers::take(builder);
  // The form for halves names only the types of D and C.
  if (given.elements.size() == 2)
    given.elements.insert(given.elements.begin() + 1, 2, *element_named("f16"));
  MatrixProduct product = product_of(given.shape, given.elements);
  if (product.a.element.name == "tf32") product.fused_terms = 4;
  decode_product(builder, std::move(product));
}

}  // namespace stages::cpu
