#include "stages/runtime/cpu/native/liveness.hpp"
#include <utility>

namespace stages::cpu {

bool RegisterSet::add_all(const RegisterSet& other) {
  u64 added = 0;
  for (std::size_t i = 0; i < words_.size(); ++i) {
    added |= other.words_[i] & ~words_[i];
    words_[i] |= other.words_[i];
  }
  return added != 0;
}

Liveness::Liveness(const Routine& routine)
    : routine_(routine),
      first_writers_(routine.registers.size()),
      read_(routine.registers.size()),
      at_start_(routine.blocks.size(), read_),
      changed_at_start_(at_start_) {
  for (const Op& op : routine.ops) {
    if (op.guard_register != kNoRegister) read_.add(op.guard_register);
    for (int i = 0; i < op.slots.size(); ++i) {
      const int number = op.registers[i];
      if (number == kNoRegister) continue;
      if (i >= op.results) read_.add(number);
      if (i < op.results && first_writers_[number] == nullptr) first_writers_[number] = &op;
    }
  }
  const int count = static_cast<int>(routine.blocks.size());
  for (bool grew = true; std::exchange(grew, false);) {
    for (int block = count - 1; block >= 0; --block)
      grew |= at_start_[block].add_all(live_before(block, routine.blocks[block].first));
    for (int block = 0; block < count; ++block) {
      const RegisterSet changed = changed_before(block, routine.blocks[block].end);
      for (const int next : routine.blocks[block].successors)
        grew |= changed_at_start_[next].add_all(changed);
    }
  }
}

bool Liveness::keeps_other_lanes(const Op& op, int result) const {
  const int number = op.registers[result];
  return op.guarded() && !(routine_.registers[number].temporary && first_writers_[number] == &op);
}

RegisterSet Liveness::live_before(int block, std::size_t position) const {
  RegisterSet live(routine_.registers.size());
  for (const int next : routine_.blocks[block].successors) live.add_all(at_start_[next]);
  for (std::size_t at = routine_.blocks[block].end; at-- > position;) {
    const Op& op = routine_.ops[at];
    for (int i = 0; i < op.slots.size(); ++i) {
      if (op.registers[i] == kNoRegister) continue;
      if (i >= op.results) live.add(op.registers[i]);
      if (i < op.results && !keeps_other_lanes(op, i)) live.remove(op.registers[i]);
    }
    if (op.guard_register != kNoRegister) live.add(op.guard_register);
  }
  return live;
}

RegisterSet Liveness::changed_before(int block, std::size_t position) const {
  RegisterSet changed = changed_at_start_[block];
  for (std::size_t at = routine_.blocks[block].first; at < position; ++at) {
    const Op& op = routine_.ops[at];
    if (op.role == Role::Barrier && !op.guarded()) changed = RegisterSet(routine_.registers.size());
    for (int i = 0; i < op.results; ++i) changed.add(op.registers[i]);
  }
  return changed;
}

RegisterSet Liveness::after(int block, const Op& op) const {
  return live_before(block, &op - routine_.ops.data() + 1);
}

RegisterSet Liveness::changed_before(int block, const Op& op) const {
  return changed_before(block, &op - routine_.ops.data());
}

}  // namespace stages::cpu
