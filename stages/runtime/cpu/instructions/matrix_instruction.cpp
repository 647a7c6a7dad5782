#include "stages/runtime/cpu/instructions/matrix_instruction.hpp"
#include <fmt/format.h>
#include <cstdio>
#include "stages/runtime/cpu/engine/block.hpp"
#include "stages/runtime/cpu/engine/fault.hpp"
#include "stages/runtime/cpu/engine/grid.hpp"

namespace stages::cpu {

MatrixModifiers MatrixModifiers::take(Builder& builder) {
  MatrixModifiers found;
  for (const std::string_view word : builder.instruction().modifiers()) {
    MatrixShape shape;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): ptxas has accepted the shape
    if (std::sscanf(std::string(word).c_str(), "m%3dn%3dk%3d", &shape.m, &shape.n, &shape.k) >= 2) {
      found.shape = shape;
    } else if (word == "row" || word == "col") {
      found.by_rows.push_back(word == "row");
    } else if (const Element* element = element_named(word)) {
      found.elements.push_back(*element);
    } else if (word != "sync" && word != "aligned") {
      continue;
    }
    builder.mnemonic.take(word);
  }
  return found;
}

Slots read_registers(Builder& builder, std::size_t operand, Type type, std::size_t count) {
  const std::vector<ptx::Operand> parts = builder.parts(builder.operand(operand));
  if (parts.size() < count) throw Unsupported();
  Slots slots;
  for (std::size_t i = 0; i < count; ++i) slots.push_back(builder.source(parts[i], type));
  return slots;
}

void assign_registers(Builder& builder, Type type, const Slots& values) {
  const std::vector<ptx::Operand> parts = builder.parts(builder.operand(0));
  if (parts.size() < values.size()) throw Unsupported();
  for (std::size_t i = 0; i < parts.size(); ++i)
    builder.assign(parts[i], type,
                   i < values.size() ? values[i] : builder.source(parts[i % values.size()], type));
}

Op& emit_warp_meeting(Builder& builder, Handler finish, const Slots& results, Slots sources) {
  sources.insert(sources.begin(), builder.constant(kAllLanes, Type::b32));
  Op& op = builder.emit(run_collective, results, sources);
  op.inner = finish;
  return op;
}

void expect_whole_warp(const Op& op, Warp& warp, Mask lanes) {
  if (lanes == kAllLanes) return;
  warp.block().grid().warn_once(op, [&] {
    return finding_at(
        op, warp, *Lanes{lanes}, "barrier_divergence",
        fmt::format(
            "runs {} with only {} lanes of its warp. A matrix is spread over all 32, so on a "
            "GPU the result is undefined. Give the block a multiple of 32 threads, and let "
            "all lanes of a warp take the same branches.",
            op.instruction->opcode(), std::popcount(lanes)));
  });
}

}  // namespace stages::cpu
