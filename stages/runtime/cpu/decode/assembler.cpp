#include "stages/runtime/cpu/decode/assembler.hpp"

#include <algorithm>

#include "stages/runtime/cpu/decode/builder.hpp"

namespace stages::cpu {

constexpr u32 kSharedGap = 1024;

std::unique_ptr<Program> decode_kernel(const Image& image, const Symbol& kernel,
                                       const InstructionSet& set, const Options& options) {
  auto program = std::make_unique<Program>();
  Assembler(image, *program, set, options).assemble(kernel);
  return program;
}

void Assembler::assemble(const Symbol& kernel) {
  routine_for(kernel);
  // NOLINTNEXTLINE(modernize-loop-convert): decoding a routine adds those that it calls
  for (std::size_t i = 0; i < program_.routines.size(); ++i) {
    Routine& routine = program_.routines[i];
    if (routine.function != nullptr) Builder(*this, routine).build();
    for (Op& op : routine.ops) op.number = program_.op_count++;
  }
  program_.warned = std::vector<std::atomic<bool>>(program_.op_count);
  if (!program_.uses_dynamic_shared && shared_gaps_ > 0) shared_gaps_ -= kSharedGap;
  program_.dynamic_shared_address =
      shared_gaps_ + static_cast<u32>(round_up(kReservedSharedBytes + program_.static_shared_bytes,
                                               dynamic_shared_alignment_));
}

const Routine& Assembler::routine_for(const Symbol& function) {
  const Routine*& known = program_.routine_at[function.address];
  if (known != nullptr) return *known;
  Routine& routine = program_.routines.emplace_back(function.function->name);
  routine.index = program_.routines.size() - 1;
  routine.unit = function.unit;
  if (function.defined() && !set_.is_device_runtime(routine.name)) {
    routine.function = function.function;
  } else {
    routine.builtin = set_.find_builtin(routine.name);
    program_.uses_heap |= routine.name == "malloc" || routine.name == "__cudaCDP2Malloc";
  }
  known = &routine;
  return routine;
}

void Assembler::allow_indirect_calls() {
  if (std::exchange(indirect_calls_, true)) return;
  for (const Symbol* function : image_.functions_with_address_taken()) routine_for(*function);
}

Slot Assembler::reserve(Width width) {
  const std::size_t lines = program_.constants.size();
  program_.constants.resize(lines + (std::size_t{1} << std::to_underlying(width)));
  return slot_in(Bank::Uniform, static_cast<u32>(lines * sizeof(CacheLine)));
}

template <class T>
T* Assembler::lanes_at(Slot slot) {
  return reinterpret_cast<T*>(&program_.constants[slot / sizeof(CacheLine)]);
}

Slot Assembler::constant(u64 bits, Width width) {
  if (width == Width::Word) bits = static_cast<u32>(bits);
  Slot& slot = constants_[{bits, width}];
  if (slot != 0) return slot;
  slot = reserve(width);
  if (width == Width::Predicate) *lanes_at<Mask>(slot) = bits != 0 ? kAllLanes : 0;
  if (width == Width::Word) std::fill_n(lanes_at<u32>(slot), kWarpSize, static_cast<u32>(bits));
  if (width == Width::Wide) std::fill_n(lanes_at<u64>(slot), kWarpSize, bits);
  return slot;
}

Slot Assembler::lane_constants(const std::array<u32, kWarpSize>& values) {
  const Slot slot = reserve(Width::Word);
  program_.has_lane_constants = true;
  std::ranges::copy(values, lanes_at<u32>(slot));
  return slot;
}

Slot Assembler::uniform(Uniform::Kind kind, Range range) {
  for (const Uniform& known : program_.uniforms) {
    if (known.kind == kind && known.range.offset == range.offset &&
        known.range.bytes == range.bytes) {
      return known.slot;
    }
  }
  const Slot slot = reserve(range.bytes == 8 ? Width::Wide : Width::Word);
  return program_.uniforms.emplace_back(kind, range, slot).slot;
}

u32 Assembler::shared_address(const ptx::Variable& variable) {
  u32& address = program_.shared_addresses[&variable];
  if (address == 0) {
    address = static_cast<u32>(
        round_up(kReservedSharedBytes + program_.static_shared_bytes, variable.alignment));
    program_.static_shared_bytes =
        static_cast<u32>(address + variable.bytes - kReservedSharedBytes);
    // For the checker, an overrun finds a gap, of a size that keeps every alignment and bank.
    address += std::exchange(shared_gaps_, shared_gaps_ + (options_.checks() ? kSharedGap : 0));
  }
  return address;
}

Slot Assembler::dynamic_shared_address(const ptx::Variable& variable, Width width) {
  program_.uses_dynamic_shared = true;
  dynamic_shared_alignment_ = std::max<u64>({dynamic_shared_alignment_, variable.alignment, 16});
  return uniform(Uniform::Kind::DynamicSharedAddress, {0, width == Width::Wide ? 8U : 4U});
}

u8 Assembler::next_site() { return sites_++ % kWindowCount; }

}  // namespace stages::cpu
