// Branches, calls, and the ends of functions and threads.

#include "stages/runtime/cpu/engine/block.hpp"
#include "stages/runtime/cpu/engine/grid.hpp"
#include "stages/runtime/cpu/instructions/builtins.hpp"
#include "stages/runtime/cpu/instructions/decoders.hpp"

namespace stages::cpu {
namespace {

using Kind = ptx::Operand::Kind;

// The features that the refused instructions belong to, by how their mnemonics start.
constexpr std::pair<std::string_view, std::string_view> kFeatures[] = {
    {"mma.sp", "sparse matrices on tensor cores"},
    {"wgmma", "Hopper's matrix products for four warps"},
    {"tcgen05", "Blackwell's tensor memory"},
    {"cp.async.bulk.tensor", "tensor maps"},
    {"sured", "reductions on surfaces"},
    {"tex.cube", "cubemap textures"},
    {"tex.level", "mipmaps"},
    {"tex.grad", "mipmaps"},
    {"tld4", "texture gathering"},
    {"barrier.cluster", "thread block clusters"},
    {"mapa", "thread block clusters"}};

const Op* run_branch_on_index(const Op& op, Warp& warp, Mask lanes) {
  Mask taken = 0;
  for (const int lane : Lanes{lanes}) {
    taken |= Mask{warp.at<u32>(op.source(0))[lane] == warp.at<u32>(op.source(1))[lane]} << lane;
  }
  return taken == 0 ? &op + 1 : warp.branch(op, taken);
}

void call(const Op& op, Warp& warp, Mask lanes, const Routine& callee) {
  if (callee.function != nullptr) {
    warp.call(op, callee, lanes);
  } else if (callee.builtin != nullptr) {
    callee.builtin(op, warp, lanes);
  } else if (is_device_runtime(callee.name)) {
    refuse(fmt::format("this call of the runtime in a kernel ({})", callee.name),
           finding_at(op, warp));
  } else {
    refuse(fmt::format("calling {}, for which there is no PTX", demangled(callee.name)),
           finding_at(op, warp));
  }
}

const Op* run_call(const Op& op, Warp& warp, Mask lanes) {
  call(op, warp, lanes, *static_cast<const CallSite*>(op.data)->callee);
  return &op + 1;
}

const Op* run_indirect_call(const Op& op, Warp& warp, Mask lanes) {
  const u64* const targets = warp.at<u64>(op.source(0));
  const Program& program = warp.block().program();
  while (lanes != 0) {
    const int first = *Lanes{lanes};
    const auto callee = program.routine_at.find(targets[first]);
    if (callee == program.routine_at.end() || callee->second == &program.kernel()) {
      throw Fault{cudaErrorInvalidPc,
                  finding_at(op, warp, first, "host_pointer",
                             fmt::format("calls {:#x}, which is not a device function. Take a "
                                         "function's address, and construct an object with "
                                         "virtual functions, in device code.",
                                         targets[first]))};
    }
    Mask together = 0;
    for (const int lane : Lanes{lanes}) together |= Mask{targets[lane] == targets[first]} << lane;
    call(op, warp, together, *callee->second);
    lanes &= ~together;
  }
  return &op + 1;
}

const Op* run_exit(const Op& op, Warp& warp, Mask lanes) {
  warp.exit(lanes);
  return &op + 1;
}

const Op* run_trap(const Op& op, Warp& warp, Mask lanes) {
  Finding finding = finding_at(op, warp, *Lanes{lanes}, "trap", "stops the kernel with a trap.");
  const Launch& launch = warp.block().grid().launch();
  const HostStack& launcher = launch.command.caller;
  if (!launch.cooperative &&
      std::ranges::contains(launch.program.uniforms, Uniform::Kind::WorkspaceLow, &Uniform::kind)) {
    finding.message +=
        " The kernel synchronises its whole grid, which <<<...>>> does not allow. Launch it with "
        "cudaLaunchCooperativeKernel.";
  } else if (op.instruction->location < 0 && !warp.frame().routine->unit->module.files.empty() &&
             launcher.size() > 1) {
    finding.message +=
        " The compiler put it in the place of code whose behaviour is undefined, such as a write "
        "to "
        "a __constant__ variable or through a null pointer.";
    // After the place of the launch comes the kernel's stub, which has the line of its definition.
    finding.locations.clear();
    finding.caller = {launcher.begin() + 1, launcher.end()};
  }
  throw Fault{cudaErrorLaunchFailure, finding};
}

const Op* run_nanosleep(const Op& op, Warp& warp, Mask /*lanes*/) {
  warp.poll(kWarpSize);
  return &op + 1;
}

std::vector<Range> places_of(const Builder& builder, const ptx::Operand& list) {
  std::vector<Range> places;
  for (const ptx::Operand& element : list.elements) {
    if (builder.is_kernel_parameter(element)) throw Unsupported();
    places.push_back(builder.place_of(element));
  }
  return places;
}

}  // namespace

const Op* run_branch(const Op& op, Warp& warp, Mask lanes) { return warp.branch(op, lanes); }

const Op* run_return(const Op& op, Warp& warp, Mask lanes) {
  warp.leave_function(lanes);
  return &op + 1;
}

const Op* run_frame_address(const Op& op, Warp& warp, Mask lanes) {
  const auto address = static_cast<u32>(warp.frame().local_base + op.immediate);
  for (const int lane : Lanes{lanes}) warp.at<u32>(op.slots[0])[lane] = address;
  return &op + 1;
}

const Op* run_nothing(const Op& op, Warp& /*warp*/, Mask /*lanes*/) { return &op + 1; }

const Op* run_unsupported(const Op& op, Warp& warp, Mask /*lanes*/) {
  const ptx::Instruction& instruction = *op.instruction;
  for (const auto& [start, feature] : kFeatures) {
    if (instruction.mnemonic.starts_with(start)) {
      refuse(fmt::format("{} ({})", feature, instruction.mnemonic), finding_at(op, warp));
    }
  }
  refuse(fmt::format("the instruction `{}`", instruction.text), finding_at(op, warp));
}

void decode_bra(Builder& builder) {
  builder.mnemonic.take("uni");
  builder.emit_jump(run_branch, builder.operand(0));
}

void decode_brx(Builder& builder) {
  builder.mnemonic.drop_all();
  const Slot index = builder.source(0, Type::u32);
  if (builder.operand(1).kind != Kind::Label) throw Unsupported();
  u32 entry = 0;
  for (const ptx::Operand& target :
       builder.routine().function->labels[builder.operand(1).index].targets) {
    builder.emit_jump(run_branch_on_index, target, {index, builder.constant(entry++, Type::u32)});
  }
  builder.emit(run_trap, {}, {}).role = Role::Exit;
}

// call (results), function, (arguments), prototype;
void decode_call(Builder& builder) {
  builder.mnemonic.take("uni");
  CallSite& site = builder.routine().calls.emplace_back();
  std::size_t next = 0;
  if (builder.operand(0).kind == Kind::List)
    site.results = places_of(builder, builder.operand(next++));
  const ptx::Operand& target = builder.operand(next++);
  if (next < builder.operand_count()) site.arguments = places_of(builder, builder.operand(next));

  Assembler& assembler = builder.assembler();
  if (target.kind == Kind::Reg) {
    assembler.allow_indirect_calls();
    builder.emit(run_indirect_call, {}, {builder.source(target, Type::u64)}).data = &site;
    return;
  }
  const Symbol* symbol = assembler.image().resolve(*builder.routine().unit, target.name);
  if (symbol == nullptr || symbol->function == nullptr || symbol->function->is_kernel) {
    throw Unsupported();
  }
  site.callee = &assembler.routine_for(*symbol);
  builder.emit(run_call, {}, {}).data = &site;
}

void decode_ret(Builder& builder) {
  builder.mnemonic.take("uni");
  builder.emit(run_return, {}, {});
}

void decode_exit(Builder& builder) { builder.emit(run_exit, {}, {}); }

void decode_trap(Builder& builder) { builder.emit(run_trap, {}, {}); }

void decode_nanosleep(Builder& builder) {
  builder.mnemonic.take("u32");
  builder.emit(run_nanosleep, {}, {});
}

}  // namespace stages::cpu
