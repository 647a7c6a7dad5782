// The opcode table. It tells the decoder whom to call, the layout where a basic block ends, and the
// observers what an op does.

#include "stages/runtime/cpu/instructions/opcodes.hpp"

#include <ranges>
#include <unordered_map>

#include "stages/runtime/cpu/instructions/builtins.hpp"
#include "stages/runtime/cpu/instructions/decoders.hpp"
#include "stages/runtime/cpu/instructions/form.hpp"

namespace stages::cpu {
namespace {

// Advice to caches and schedulers, which cannot change a result.
void decode_hint(Builder& builder) { builder.mnemonic.drop_all(); }

void decode_cache_policy(Builder& builder) {
  builder.mnemonic.drop_all();
  builder.assign(Type::b64, builder.constant(0, Type::b64));
}

constexpr Opcode kOpcodes[] = {
    {"add sub", decode_add_or_carry, Role::Compute, 1},
    {"mad", decode_add_or_carry, Role::Compute, 2},
    {"addc subc madc", decode_add_or_carry},
    {"mul div rcp sqrt rsqrt sin cos ex2 lg2 tanh", decode_arithmetic, Role::Compute, 1},
    {"fma", decode_arithmetic, Role::Compute, 2},
    {"setp", decode_setp},
    {"set", decode_set},
    {"slct", decode_slct},
    {"cvt", decode_cvt},
    {"mov", decode_mov},
    {"cvta", decode_cvta},
    {"isspacep", decode_isspacep},
    {"vadd vsub vabsdiff vmin vmax vset vshl vshr", decode_video},
    {"vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2", decode_video},
    {"vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4", decode_video},

    {"ld ldu", decode_ld, Role::Memory},
    {"st", decode_st, Role::Memory},
    {"tex", decode_tex, Role::Memory},
    {"suld sust", decode_surface_access, Role::Memory},
    {"atom red", decode_atomic, Role::Memory},
    {"mbarrier", decode_mbarrier, Role::Memory},
    {"cp", decode_cp, Role::AsyncCopy},
    {"membar fence", decode_fence, Role::Fence},

    {"bar barrier", decode_barrier, Role::Barrier},
    {"shfl", decode_shfl, Role::Collective},
    {"vote", decode_vote, Role::Collective},
    {"match", decode_match, Role::Collective},
    {"redux", decode_redux, Role::Collective},
    {"elect", decode_elect, Role::Collective},
    {"mma", decode_mma, Role::Collective},
    {"wmma", decode_wmma, Role::Collective},
    {"ldmatrix", decode_ldmatrix, Role::Collective},
    {"stmatrix", decode_stmatrix, Role::Collective},
    {"movmatrix", decode_movmatrix, Role::Collective},
    {"activemask", decode_activemask},

    {"bra", decode_bra, Role::Branch},
    {"brx", decode_brx, Role::Branch},
    {"call", decode_call, Role::Call},
    {"ret", decode_ret, Role::Return},
    {"exit", decode_exit, Role::Exit},
    {"trap", decode_trap, Role::Exit},
    {"nanosleep", decode_nanosleep},

    {"prefetch prefetchu applypriority discard pmevent", decode_hint},
    {"createpolicy", decode_cache_policy},
    {"griddepcontrol", decode_hint},  // the launch before this one has always finished
};

// Any other opcode is looked for in the tables of forms, and is unsupported if it is not there.
constexpr Opcode kOther = {"", decode_arithmetic};

const Opcode& find_opcode(std::string_view name) {
  // Never destroyed: the program's own destructors may still launch a kernel.
  static const auto* const index = [] {
    auto* const rows = new std::unordered_map<std::string_view, const Opcode*>;
    for (const Opcode& row : kOpcodes) {
      for (const auto one : row.names | std::views::split(' ')) {
        rows->emplace(std::string_view(one), &row);
      }
    }
    return rows;
  }();
  const auto found = index->find(name);
  return found == index->end() ? kOther : *found->second;
}

}  // namespace

const InstructionSet& instruction_set() {
  static constexpr InstructionSet kSet = {
      find_opcode, find_form,  read_special_register, find_builtin, is_device_runtime,
      run_branch,  run_return, run_frame_address,     run_nothing,  run_unsupported};
  return kSet;
}

}  // namespace stages::cpu
