#include <chrono>

#include "stages/runtime/cpu/engine/block.hpp"
#include "stages/runtime/cpu/engine/warp.hpp"
#include "stages/runtime/cpu/instructions/decoders.hpp"

namespace stages::cpu {
namespace {

// Every launch is one whose clusters are single blocks.
constexpr std::pair<std::string_view, Uniform::Kind> kUniforms[] = {
    {"%ctaid", Uniform::Kind::BlockIndex},
    {"%ntid", Uniform::Kind::BlockSize},
    {"%nctaid", Uniform::Kind::GridSize},
    {"%clusterid", Uniform::Kind::BlockIndex},
    {"%nclusterid", Uniform::Kind::GridSize},
    {"%smid", Uniform::Kind::Multiprocessor},
    {"%nsmid", Uniform::Kind::Multiprocessors},
    {"%envreg1", Uniform::Kind::WorkspaceHigh},
    {"%envreg2", Uniform::Kind::WorkspaceLow},
    {"%gridid", Uniform::Kind::LaunchNumber},
    {"%dynamic_smem_size", Uniform::Kind::DynamicSharedBytes},
    {"%total_smem_size", Uniform::Kind::TotalSharedBytes}};

constexpr std::pair<std::string_view, u32> kConstants[] = {{"%nwarpid", 64},
                                                           {"%cluster_ctaid", 0},
                                                           {"%cluster_nctaid", 1},
                                                           {"%cluster_ctarank", 0},
                                                           {"%cluster_nctarank", 1}};

constexpr std::pair<std::string_view, u32> kReservedSharedOffsets[] = {
    {"%reserved_smem_offset_begin", 0},
    {"%reserved_smem_offset_0", 0},
    {"%reserved_smem_offset_1", 256},
    {"%reserved_smem_offset_end", kReservedSharedBytes},
    {"%reserved_smem_offset_cap", kReservedSharedBytes}};

constexpr std::pair<std::string_view, u32 (*)(u32)> kByLane[] = {
    {"%laneid", [](u32 lane) { return lane; }},
    {"%lanemask_eq", [](u32 lane) { return 1U << lane; }},
    {"%lanemask_lt", [](u32 lane) { return (1U << lane) - 1; }},
    {"%lanemask_le", [](u32 lane) { return (2U << lane) - 1; }},
    {"%lanemask_ge", [](u32 lane) { return ~0U << lane; }},
    {"%lanemask_gt", [](u32 lane) { return ~1U << lane; }}};

// With the bit at which each starts.
constexpr std::pair<std::string_view, u32> kTimers[] = {
    {"%clock", 0},       {"%clock64", 0},        {"%clock_hi", 32},
    {"%globaltimer", 0}, {"%globaltimer_lo", 0}, {"%globaltimer_hi", 32}};

// The clock runs as fast as the card's.
template <bool in_cycles>
const Op* run_timer(const Op& op, Warp& warp, Mask lanes) {
  u64 now = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  const u64 mhz = warp.block().grid().machine().card.load()->boost_mhz;
  if (in_cycles) now = now / 1000 * mhz + now % 1000 * mhz / 1000;
  for (const int lane : Lanes{lanes}) warp.at<u64>(op.slots[0])[lane] = now >> op.immediate;
  return &op + 1;
}

template <class Value, std::size_t size>
const Value* look_up(const std::pair<std::string_view, Value> (&table)[size],
                     std::string_view name) {
  for (const auto& [key, value] : table) {
    if (key == name) return &value;
  }
  return nullptr;
}

}  // namespace

std::pair<Slot, Width> read_special_register(Builder& builder, std::string_view name) {
  Assembler& assembler = builder.assembler();
  u32 axis = 0;
  if (name.ends_with(".x") || name.ends_with(".y") || name.ends_with(".z")) {
    axis = name.back() - 'x';
    name.remove_suffix(2);
  }
  if (name == "%tid" || name == "%warpid") {
    const u32 row = name == "%tid" ? axis : 3;
    return {slot_in(Bank::Thread, row * sizeof(ThreadBank::warp_index)), Width::Word};
  }
  if (const Uniform::Kind* kind = look_up(kUniforms, name)) {
    return {assembler.uniform(*kind, {axis, 4}), Width::Word};
  }
  if (const u32* value = look_up(kConstants, name)) {
    return {builder.constant(*value, Type::u32), Width::Word};
  }
  if (const u32* offset = look_up(kReservedSharedOffsets, name)) {
    assembler.program().uses_reserved_shared = true;
    return {builder.constant(*offset, Type::u32), Width::Word};
  }
  if (const auto* of_lane = look_up(kByLane, name)) {
    std::array<u32, kWarpSize> values{};
    for (u32 lane = 0; lane < kWarpSize; ++lane) values[lane] = (*of_lane)(lane);
    return {assembler.lane_constants(values), Width::Word};
  }
  if (const u32* shift = look_up(kTimers, name)) {
    const Slot time = builder.temporary(Type::u64);
    builder
        .emit_step("timer", name.starts_with("%clock") ? run_timer<true> : run_timer<false>, {time},
                   {})
        .immediate = *shift;
    return {time, Width::Wide};
  }
  if (name == "%is_explicit_cluster") return {builder.constant(0, Type::pred), Width::Predicate};
  throw Unsupported();
}

}  // namespace stages::cpu
