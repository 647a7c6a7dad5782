#include <fmt/format.h>
#include <cstring>
#include <map>
#include "stages/runtime/cpu/engine/block.hpp"
#include "stages/runtime/cpu/engine/fault.hpp"
#include "stages/runtime/cpu/engine/grid.hpp"
#include "stages/runtime/cpu/instructions/matrix_instruction.hpp"

namespace stages::cpu {

// wmma.load, wmma.store, ldmatrix, stmatrix and movmatrix. Each becomes ordinary loads or stores,
// which the observers understand, and steps that move words between the lanes.
namespace {

using LaneWords = std::array<u32, kWarpSize>;

// A tile is 8 x 8 elements of 16 bits in one register. Four neighbouring lanes hold each row.
const Op* run_transpose_tile(const Op& op, Warp& warp, Mask lanes) {
  std::array<u16, 64> tile;
  std::memcpy(tile.data(), warp.at<u32>(op.source(0)), sizeof tile);
  for (const int lane : Lanes{lanes}) {
    const int first = lane % 4 * 16 + lane / 4;
    warp.at<u32>(op.slots[0])[lane] = tile[first] | u32{tile[first + 8]} << 16;
  }
  return &op + 1;
}

Slot transposed_tile(Builder& builder, Slot tile) {
  const Slot result = builder.temporary(Type::b32);
  builder.emit_step("transpose_tile", run_transpose_tile, {result}, {tile});
  return result;
}

// Between tiles and rows: lane i holds row i % 8 of tile i / 8 in four registers.
template <bool to_tiles>
const Op* run_regroup(const Op& op, Warp& warp, Mask lanes) {
  std::array<LaneWords, 4> given{};
  for (int i = 0; i < op.source_count(); ++i) given[i] = *warp.at<LaneWords>(op.source(i));
  for (int i = 0; i < op.results; ++i) {
    for (const int lane : Lanes{lanes}) {
      warp.at<u32>(op.slots[i])[lane] =
          to_tiles ? given[lane % 4][8 * i + lane / 4] : given[lane / 8][lane % 8 * 4 + i];
    }
  }
  return &op + 1;
}

const Op* finish_tile_meeting(const Op& op, Warp& warp, Mask lanes) {
  expect_whole_warp(op, warp, lanes);
  return &op + 1;
}

// The modifiers of ldmatrix, stmatrix and movmatrix.
struct Tiles {
  std::size_t count;
  bool transposes;

  static Tiles take(Builder& builder) {
    const MatrixShape shape = MatrixModifiers::take(builder).shape;
    if (shape.m != 8 || shape.n != 8 || !builder.mnemonic.take("b16")) throw Unsupported();
    const std::string_view count = builder.mnemonic.take_one_of({"x1", "x2", "x4"});
    emit_warp_meeting(builder, finish_tile_meeting, {}, {});
    return {count.empty() ? 1U : count[1] - '0', builder.mnemonic.take("trans")};
  }

  // The lanes that give the address of a row.
  Slot guard(Builder& builder) const {
    if (count == 4) return kAlwaysTrue;
    const Slot lane = read_special_register(builder, "%laneid").first;
    return builder.guard_where(
        builder.compute("less.u32", {lane, builder.constant(8 * count, Type::u32)}));
  }

  Slots oriented(Builder& builder, Slots tiles) const {
    for (Slot& tile : tiles) tile = transposes ? transposed_tile(builder, tile) : tile;
    return tiles;
  }
};

// Its sources are the mask, the matrix's address and the bytes from one row or column to the next.
template <class Pointer>
const Op* finish_fragment_meeting(const Op& op, Warp& warp, Mask lanes) {
  constexpr u32 kAlignment = 16;
  expect_whole_warp(op, warp, lanes);
  const Pointer* const addresses = warp.at<Pointer>(op.source(1));
  const u32* const strides = warp.at<u32>(op.source(2));
  const int first = *Lanes{lanes};
  const auto warn = [&](int lane, std::string_view kind, const std::string& deed) {
    warp.block().grid().warn_once(op, [&] { return finding_at(op, warp, lane, kind, deed); });
  };
  for (const int lane : Lanes{lanes}) {
    if (addresses[lane] == addresses[first] && strides[lane] == strides[first]) continue;
    warn(lane, "bad_argument",
         "gives wmma another pointer or leading dimension than the other lanes of its warp. On a "
         "GPU "
         "the result is undefined. Compute both from the warp's number, not from the thread's.");
    return &op + 1;
  }
  if (addresses[first] % kAlignment != 0 || strides[first] % kAlignment != 0) {
    warn(first, "misaligned",
         fmt::format(
             "gives wmma a matrix at {:#x} with a leading dimension of {} bytes. The address must "
             "be "
             "a multiple of 32 and the leading dimension a multiple of 16 bytes, or a GPU may "
             "fault. Pad the rows.",
             addresses[first], strides[first]));
  }
  return &op + 1;
}

// Where the elements of a wmma fragment are in memory. A line is a row or a column, whichever is
// contiguous there.
class StoredFragment {
 public:
  StoredFragment(Builder& builder, std::size_t address_operand) : builder_(builder) {
    const std::string_view name = builder.mnemonic.take_one_of({"a", "b", "c", "d"});
    const MatrixModifiers given = MatrixModifiers::take(builder);
    if (given.elements.size() != 1 || given.by_rows.size() != 1 || given.shape.k == 0)
      throw Unsupported();
    by_rows_ = given.by_rows[0];
    fragment = fragment_of(name == "a"   ? Matrix::A
                           : name == "b" ? Matrix::B
                                         : Matrix::Accumulator,
                           given.shape, given.elements[0]);
    const int bits = fragment.element.bits;
    const bool along_lines = in_lines(1, 0).row == 0;
    transposes = bits == 16 && !along_lines;
    // A lane has its elements of an accumulator in pairs.
    const int run = name == "a" || name == "b" ? fragment.element.per_register() : 2;
    together = along_lines || transposes ? run : 1;
    if (together * bits < 8) throw Unsupported();

    start_ = Address::take(builder, builder.operand(address_operand));
    wide_ = start_.space != Space::Shared;
    const int length = by_rows_ ? fragment.columns : fragment.rows;
    const bool has_stride = builder.operand_count() > 2;
    stride_ =
        !has_stride ? word(length * bits / 8)
        : bits < 8
            ? builder.compute("shr.s32", {builder.source(2, Type::s32), word(bits == 4 ? 1 : 3)})
            : builder.compute("mul.lo.s32", {builder.source(2, Type::s32), word(bits / 8)});
    const Slot matrix = plus(start_.base, word(start_.offset));
    emit_warp_meeting(builder, wide_ ? finish_fragment_meeting<u64> : finish_fragment_meeting<u32>,
                      {}, {matrix, has_stride ? stride_ : word(0)});
    start_.base = plus(matrix, lane_offset());
  }

  // Of the lane's element with this index.
  Address address(int index) {
    const auto [line, along] = in_lines(0, index);
    const auto [entry, is_new] = lines_.try_emplace(line, start_.base);
    if (is_new && line > 0)
      entry->second = plus(start_.base, builder_.compute("mul.lo.s32", {stride_, word(line)}));
    return {entry->second, along * fragment.element.bits / 8, start_.space};
  }

  Fragment fragment;
  int together = 1;         // this many of a lane's elements are accessed at once
  bool transposes = false;  // each register is accessed as the transposed tile, as a GPU does it

 private:
  // The result's row is the line.
  Position in_lines(int lane, int index) const {
    const Position at = fragment.position(lane, index);
    return by_rows_ ? at : Position{at.column, at.row};
  }

  Slot word(s64 value) const { return builder_.constant(value, Type::s32); }

  Slot plus(Slot address, Slot bytes) const {
    return wide_ ? builder_.compute("add.u64", {address, builder_.compute("cvt.s64.s32", {bytes})})
                 : builder_.compute("add.u32", {address, bytes});
  }

  Slot lane_offset() const {
    LaneWords lines;
    LaneWords bytes;
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const Position at = transposes ? Position{lane / 4, lane % 4 * 2} : in_lines(lane, 0);
      lines[lane] = at.row;
      bytes[lane] = at.column * fragment.element.bits / 8;
    }
    Assembler& assembler = builder_.assembler();
    return builder_.compute(
        "mad.lo.s32", {assembler.lane_constants(lines), stride_, assembler.lane_constants(bytes)});
  }

  Builder& builder_;
  bool by_rows_ = false;
  bool wide_ = false;
  Address start_{};
  Slot stride_ = 0;            // in bytes
  std::map<int, Slot> lines_;  // each lane's address, moved on by this many lines
};

// Four bytes that are apart in memory.
Slot load_scattered_bytes(Builder& builder, StoredFragment& stored, int first) {
  Slot packed = builder.constant(0, Type::b32);
  for (int i = 0; i < 4; ++i) {
    const Slot byte = stored.address(first + i).load(builder, Type::u8, 1)[0];
    packed =
        builder.compute("mad.lo.s32", {byte, builder.constant(1U << 8 * i, Type::u32), packed});
  }
  return packed;
}

}  // namespace

void decode_fragment_load(Builder& builder) {
  StoredFragment stored(builder, 1);
  const Element& element = stored.fragment.element;
  const int step = std::max(stored.together, element.per_register());
  Slots values;
  for (int index = 0; index < stored.fragment.per_lane; index += step) {
    if (stored.together < step) {
      values.push_back(load_scattered_bytes(builder, stored, index));
      continue;
    }
    for (const Slot value :
         stored.address(index).load(builder, register_type(element), step / element.per_register()))
      values.push_back(stored.transposes ? transposed_tile(builder, value) : value);
  }
  assign_registers(builder, register_type(element), values);
}

void decode_fragment_store(Builder& builder) {
  StoredFragment stored(builder, 0);
  const Element& element = stored.fragment.element;
  const Slots values =
      read_registers(builder, 1, register_type(element), stored.fragment.registers());
  if (stored.together < element.per_register()) throw Unsupported();
  for (int index = 0; index < stored.fragment.per_lane; index += stored.together) {
    const auto first = values.begin() + index / element.per_register();
    Slots part(first, first + stored.together / element.per_register());
    if (stored.transposes) part[0] = transposed_tile(builder, part[0]);
    stored.address(index).store(builder, register_type(element), part);
  }
}

void decode_ldmatrix(Builder& builder) {
  const Tiles tiles = Tiles::take(builder);
  const Address address = Address::take(builder, builder.operand(1));
  const Slots rows = address.load(builder, Type::b32, 4, tiles.guard(builder));
  const Slots values = builder.temporaries(Type::b32, tiles.count);
  builder.emit_step("rows_to_tiles", run_regroup<true>, values, rows);
  assign_registers(builder, Type::b32, tiles.oriented(builder, values));
}

void decode_stmatrix(Builder& builder) {
  const Tiles tiles = Tiles::take(builder);
  const Address address = Address::take(builder, builder.operand(0));
  const Slots values = tiles.oriented(builder, read_registers(builder, 1, Type::b32, tiles.count));
  const Slots rows = builder.temporaries(Type::b32, 4);
  builder.emit_step("tiles_to_rows", run_regroup<false>, rows, values);
  address.store(builder, Type::b32, rows, tiles.guard(builder));
}

void decode_movmatrix(Builder& builder) {
  const Tiles tiles = Tiles::take(builder);
  assign_registers(builder, Type::b32, tiles.oriented(builder, {builder.source(1, Type::b32)}));
}

}  // namespace stages::cpu
