// mov, and the instructions that carry an address between state spaces.

#include "stages/runtime/cpu/engine/block.hpp"
#include "stages/runtime/cpu/instructions/decoders.hpp"

namespace stages::cpu {
namespace {

// {a, b} into one register, the first part lowest.
Slot pack_parts(Builder& builder, std::span<const ptx::Operand> parts, u32 bits) {
  const Type type = type_named(fmt::format("b{}", bits)).value_or(Type::pred);
  if (type == Type::pred || parts.empty()) throw Unsupported();
  if (parts.size() == 1) return builder.source(parts[0], type);
  const std::size_t half = parts.size() / 2;
  return builder.compute(fmt::format("join.b{}", bits),
                         {pack_parts(builder, parts.first(half), bits / 2),
                          pack_parts(builder, parts.last(half), bits / 2)});
}

void unpack(Builder& builder, std::span<const ptx::Operand> parts, Type type) {
  const Slot whole = builder.source(1, type);
  const bool wide = bytes_of(type) == 8;
  const u64 part_bits = 8 * bytes_of(type) / parts.size();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].kind == ptx::Operand::Kind::Sink) continue;
    Slot part = whole;
    if (i > 0) {
      part = builder.compute(wide ? "shr.u64" : "shr.u32",
                             {whole, builder.constant(i * part_bits, Type::u32)});
    }
    builder.assign(parts[i], Type::b32, builder.compute(wide ? "cvt.u32.u64" : "mov.b32", {part}));
  }
}

// Where a space lies among generic addresses. Addresses of the others are generic already.
u64 take_window(Mnemonic& mnemonic) {
  if (mnemonic.take("local")) return kLocalWindow;
  if (!mnemonic.take_one_of({"shared", "shared::cta", "shared::cluster"}).empty()) {
    return kSharedWindow;
  }
  if (mnemonic.take_one_of({"global", "const", "param", "param::entry"}).empty()) {
    throw Unsupported();
  }
  return 0;
}

enum class Region : s64 { Global, Constant, Shared, Local, Parameter };

Region region_of(u64 address, const AddressSpace& memory) {
  if (in_window(address, kSharedWindow)) return Region::Shared;
  if (in_window(address, kLocalWindow)) return Region::Local;
  if (in_window(address, kParameterWindow)) return Region::Parameter;
  const Allocation* allocation = memory.find(address);
  const bool constant = allocation != nullptr && allocation->kind == Memory::Constant;
  return constant ? Region::Constant : Region::Global;
}

const Op* run_isspacep(const Op& op, Warp& warp, Mask lanes) {
  const auto wanted = static_cast<Region>(op.immediate);
  Mask truth = 0;
  for (const int lane : Lanes{lanes}) {
    const Region region =
        region_of(warp.at<u64>(op.source(0))[lane], warp.block().grid().machine().memory);
    // On a GPU the window for parameters lies within the global one.
    const bool global = region == Region::Global || region == Region::Parameter;
    truth |= Mask{wanted == Region::Global ? global : region == wanted} << lane;
  }
  warp.set_predicate(op.slots[0], lanes, truth);
  return &op + 1;
}

}  // namespace

void decode_mov(Builder& builder) {
  const bool vector = take_vector_size(builder.mnemonic) > 1;
  const Type type = builder.mnemonic.take_type();
  const std::vector<ptx::Operand> to = builder.parts(builder.operand(0));
  const std::vector<ptx::Operand> from = builder.parts(builder.operand(1));
  if (to.empty()) throw Unsupported();
  if (vector || type == Type::b128) {
    if (to.size() != from.size()) throw Unsupported();
    const Type part_type = vector ? type : Type::b64;
    Slots copies;  // all read before any is written
    for (const ptx::Operand& part : from) {
      copies.push_back(builder.compute(width_of(part_type) == Width::Wide ? "mov.b64" : "mov.b32",
                                       {builder.source(part, part_type)}));
    }
    for (std::size_t i = 0; i < to.size(); ++i) builder.assign(to[i], part_type, copies[i]);
  } else if (to.size() > 1) {
    unpack(builder, to, type);
  } else if (from.size() > 1) {
    builder.assign(type, pack_parts(builder, from, 8 * bytes_of(type)));
  } else {
    builder.assign(type, builder.source(1, type));
  }
}

void decode_cvta(Builder& builder) {
  const bool from_generic = builder.mnemonic.take("to");
  const u64 window = take_window(builder.mnemonic);
  if (builder.mnemonic.take_type() != Type::u64) throw Unsupported();
  Slot address = builder.source(1, Type::u64);
  if (window != 0) {
    address = builder.compute(from_generic ? "sub.u64" : "add.u64",
                              {address, builder.constant(window, Type::u64)});
  }
  builder.assign(Type::u64, address);
}

void decode_isspacep(Builder& builder) {
  static constexpr std::pair<std::string_view, Region> kRegions[] = {
      {"global", Region::Global},   {"const", Region::Constant},
      {"shared", Region::Shared},   {"shared::cta", Region::Shared},
      {"local", Region::Local},     {"shared::cluster", Region::Shared},
      {"param", Region::Parameter}, {"param::entry", Region::Parameter}};
  for (const auto& [name, region] : kRegions) {
    if (!builder.mnemonic.take(name)) continue;
    const Slot truth = builder.temporary(Type::pred);
    builder.emit(run_isspacep, {truth}, {builder.source(1, Type::u64)}).immediate =
        std::to_underlying(region);
    builder.assign(Type::pred, truth);
    return;
  }
  throw Unsupported();
}

}  // namespace stages::cpu
