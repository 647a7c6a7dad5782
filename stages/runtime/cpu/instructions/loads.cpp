// ld and st.

#include <atomic>

#include "stages/runtime/cpu/engine/block.hpp"
#include "stages/runtime/cpu/instructions/decoders.hpp"
#include "stages/runtime/cpu/instructions/lanewise.hpp"

namespace stages::cpu {
namespace {

template <class Word>
void copy_atomically(std::byte* to, std::byte* from) {
  const Word word = std::atomic_ref(*reinterpret_cast<Word*>(from)).load(std::memory_order_acquire);
  std::atomic_ref(*reinterpret_cast<Word*>(to)).store(word, std::memory_order_release);
}

// C++ has atomics of this size only through a library, but an aligned vector moves in one piece.
void copy_by_sixteen(std::byte* to, const std::byte* from, int bytes) {
  using Sixteen [[gnu::vector_size(16)]] = u64;
  std::atomic_thread_fence(std::memory_order_release);
  for (int at = 0; at < bytes; at += 16) {
    *reinterpret_cast<volatile Sixteen*>(to + at) =
        *reinterpret_cast<const volatile Sixteen*>(from + at);
  }
  std::atomic_thread_fence(std::memory_order_acquire);
}

// For an access that other blocks watch. CUB publishes a status and a value with one, and counts on
// nobody seeing half of it. Nor will memcpy do: it may store a word twice, and so undo the atomic
// with which another block has just taken a lock.
void copy_indivisibly(std::byte* to, std::byte* from, int bytes) {
  if (bytes == 1) copy_atomically<u8>(to, from);
  if (bytes == 2) copy_atomically<u16>(to, from);
  if (bytes == 4) copy_atomically<u32>(to, from);
  if (bytes == 8) copy_atomically<u64>(to, from);
  if (bytes >= 16) copy_by_sixteen(to, from, bytes);
}

// These two handle every access. T is the type of one element of a vector.
template <class T>
const Op* load(const Op& op, Warp& warp, Mask lanes) {
  HostAddresses host;
  locate(op, warp, lanes, host);
  alignas(16) std::array<std::array<std::byte, 64>, kWarpSize> snapshots;
  if (op.access.ordered) {
    warp.poll();
    for (const int lane : Lanes{lanes}) {
      copy_indivisibly(snapshots[lane].data(), host[lane], op.access.bytes);
      host[lane] = snapshots[lane].data();
    }
  }
  for (int element = 0; element < op.results; ++element) {
    auto* const values = warp.at<Stored<T>>(op.slots[element]);
    for (const int lane : Lanes{lanes}) {
      values[lane] = to_stored(reinterpret_cast<const T*>(host[lane])[element]);
    }
  }
  return &op + 1;
}

template <class T>
const Op* store(const Op& op, Warp& warp, Mask lanes) {
  HostAddresses host;
  locate(op, warp, lanes, host);
  for (const int lane : Lanes{lanes}) {
    alignas(16) std::array<T, 8> gathered;
    T* const values = op.access.ordered ? gathered.data() : reinterpret_cast<T*>(host[lane]);
    for (int element = 0; element < op.slots.size() - 1; ++element) {
      values[element] = static_cast<T>(warp.at<Stored<T>>(op.source(1 + element))[lane]);
    }
    if (op.access.ordered) {
      copy_indivisibly(host[lane], reinterpret_cast<std::byte*>(values), op.access.bytes);
    }
  }
  return &op + 1;
}

// The rows of a 16x16 block are apart in memory, so patterns are looked for in runs of 16 or 8
// lanes.
constexpr int kShortestRun = 8;

// Whether each of `count` addresses is `step` more than the one before.
template <int count, u32 step, class A>
SIMD_HANDLER bool evenly_spaced(const A* addresses) {
  constexpr int kPerVector = sizeof(Vector<A>) / sizeof(A);
  alignas(32) static constexpr auto kSteps = [] {
    std::array<A, count> offsets{};
    for (int lane = 0; lane < count; ++lane) offsets[lane] = lane * step;
    return offsets;
  }();
  Vector<A> errors{};
#pragma GCC unroll 8
  for (int lane = 0; lane < count; lane += kPerVector) {
    errors |= (*reinterpret_cast<const Vector<A>*>(addresses + lane) -
               *reinterpret_cast<const Vector<A>*>(&kSteps[lane])) ^
              addresses[0];
  }
  return is_zero(reinterpret_cast<Vector<long long>>(errors));
}

// One word for each lane, within shared memory (A is u32) or within the allocation that the op
// used last (A is u64).
template <class T, class A, bool stores>
struct Transfer {
  const A* addresses;
  T* values;
  T* memory;
  u64 size;
  A to_offset;

  Transfer(const Op& op, Warp& warp)
      : addresses(warp.at<A>(op.slots[stores ? 0 : 1])),
        values(warp.at<T>(op.slots[stores ? 1 : 0])) {
    const Window& window = sizeof(A) == 4 ? warp.block().shared() : warp.block().windows[op.site];
    memory = reinterpret_cast<T*>(window.host);
    size = window.bytes / sizeof(T);
    to_offset = static_cast<A>(op.immediate - window.begin);
  }

  // Rotating turns a misaligned address into a huge index, so one comparison checks both.
  u64 index_of(int lane) const {
    return std::rotr(static_cast<A>(addresses[lane] + to_offset), std::countr_zero(sizeof(T)));
  }

  // Moves `count` lanes at once, if they are side by side in memory or all read the same word.
  template <int count>
  SIMD_HANDLER bool move_run(int first) const {
    constexpr int kPerVector = sizeof(Vector<T>) / sizeof(T);
    const u64 index = index_of(first);
    if (index >= size) return false;
    const A span = addresses[first + count - 1] - addresses[first];
    using Unaligned [[gnu::vector_size(32), gnu::aligned(sizeof(T))]] = T;
    Unaligned* const registers = reinterpret_cast<Unaligned*>(values + first);
    if (span == (count - 1) * sizeof(T)) {
      if (index + count > size || !evenly_spaced<count, sizeof(T)>(addresses + first)) return false;
      Unaligned* const words = reinterpret_cast<Unaligned*>(memory + index);
#pragma GCC unroll 8
      for (int i = 0; i < count / kPerVector; ++i) {
        if constexpr (stores) {
          words[i] = registers[i];
        } else {
          registers[i] = words[i];
        }
      }
      return true;
    }
    if (stores || span != 0 || !evenly_spaced<count, 0>(addresses + first)) return false;
    const Vector<T> word = Vector<T>{} + memory[index];
#pragma GCC unroll 8
    for (int i = 0; i < count / kPerVector; ++i) registers[i] = word;
    return true;
  }

  // At the first lane that goes elsewhere, the handlers above take over.
  [[gnu::noinline]] SIMD_HANDLER static const Op* piecemeal(const Op& op, Warp& warp, Mask lanes) {
    const Transfer transfer(op, warp);
    while (lanes != 0) {
      const int first = *Lanes{lanes} & -kShortestRun;
      const Mask run = 0xFFU << first;
      if ((lanes & run) != run || !transfer.template move_run<kShortestRun>(first)) {
        for (const int lane : Lanes{lanes & run}) {
          const u64 index = transfer.index_of(lane);
          if (index >= transfer.size) return op.inner(op, warp, lanes >> lane << lane);
          T& value = transfer.values[lane];
          (stores ? transfer.memory[index] : value) = stores ? value : transfer.memory[index];
        }
      }
      lanes &= ~run;
    }
    return &op + 1;
  }

  SIMD_HANDLER static const Op* run(const Op& op, Warp& warp, Mask lanes) {
    const Transfer transfer(op, warp);
    if (u16(lanes) != 0xFFFF || !transfer.template move_run<16>(0))
      return piecemeal(op, warp, lanes);
    if (lanes == kAllLanes && transfer.template move_run<16>(16)) return &op + 1;
    return piecemeal(op, warp, lanes >> 16 << 16);
  }
};

template <bool stores>
void speed_up(Op& op, Type type) {
  if (op.slots.size() != 2 || bytes_of(type) < 4 || op.access.space == Space::Local) return;
  if ((op.access.ordered && !stores) || !has_simd()) return;
  const bool wide = bytes_of(type) == 8;
  op.inner = op.run;
  if (op.access.space == Space::Shared) {
    op.run = wide ? Transfer<u64, u32, stores>::run : Transfer<u32, u32, stores>::run;
  } else if (!op.access.ordered) {
    op.run = wide ? Transfer<u64, u64, stores>::run : Transfer<u32, u64, stores>::run;
  }
}

Handler loader(Type type) {
  if (bytes_of(type) == 1) return is_signed(type) ? load<s8> : load<u8>;
  if (bytes_of(type) == 2) return is_signed(type) ? load<s16> : load<u16>;
  return bytes_of(type) == 4 ? load<u32> : load<u64>;
}

Handler storer(Type type) {
  if (bytes_of(type) <= 2) return bytes_of(type) == 1 ? store<u8> : store<u16>;
  return bytes_of(type) == 4 ? store<u32> : store<u64>;
}

void restrict_to(Op& op, Slot guard) {
  if (guard == kAlwaysTrue) return;
  op.guard = guard;
  op.guard_flip = 0;
}

// The registers that an ld or st names, and the type of each.
std::pair<std::vector<ptx::Operand>, Type> take_elements(Builder& builder, std::size_t operand) {
  const u32 count = take_vector_size(builder.mnemonic);
  const Type type = builder.mnemonic.take_type();
  std::vector<ptx::Operand> elements = builder.parts(builder.operand(operand));
  if (elements.size() != (type == Type::b128 ? 2 : count)) throw Unsupported();
  return {std::move(elements), type == Type::b128 ? Type::b64 : type};
}

// A kernel parameter that is read by name is the same for every thread.
bool load_as_uniforms(Builder& builder, std::span<const ptx::Operand> elements, Type type) {
  const ptx::Operand& address = builder.operand(1);
  if (address.elements.empty() || !builder.is_kernel_parameter(address.elements[0])) return false;
  const u32 bytes = bytes_of(type);
  u64 offset = builder.place_of(address.elements[0]).offset + address.value;
  const u64 available = builder.assembler().program().parameter_bytes;
  if (bytes == 0 || offset > available || offset + elements.size() * bytes > available)
    return false;
  builder.mnemonic.take_one_of({"param", "param::entry"});
  const auto kind = is_signed(type) ? Uniform::Kind::SignedParameter : Uniform::Kind::Parameter;
  for (const ptx::Operand& element : elements) {
    builder.assign(element, type, builder.assembler().uniform(kind, {u32(offset), bytes}));
    offset += bytes;
  }
  return true;
}

}  // namespace

Slots Address::load(Builder& builder, Type type, std::size_t count, Slot guard) const {
  const Slots values = builder.temporaries(type, count);
  Op& op = emit(builder, loader(type), Access::Kind::Load, count * bytes_of(type), values, {});
  speed_up<false>(op, type);
  restrict_to(op, guard);
  return values;
}

void Address::store(Builder& builder, Type type, const Slots& values, Slot guard) const {
  Op& op =
      emit(builder, storer(type), Access::Kind::Store, values.size() * bytes_of(type), {}, values);
  speed_up<true>(op, type);
  restrict_to(op, guard);
}

void decode_ld(Builder& builder) {
  const auto [elements, type] = take_elements(builder, 0);
  if (load_as_uniforms(builder, elements, type)) return;
  const Slots values =
      Address::take(builder, builder.operand(1)).load(builder, type, elements.size());
  for (std::size_t i = 0; i < values.size(); ++i) builder.assign(elements[i], type, values[i]);
}

void decode_st(Builder& builder) {
  const auto [elements, type] = take_elements(builder, 1);
  const Address address = Address::take(builder, builder.operand(0));
  Slots values;
  for (const ptx::Operand& element : elements) values.push_back(builder.source(element, type));
  address.store(builder, type, values);
}

}  // namespace stages::cpu
