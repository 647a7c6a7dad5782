#include <fmt/format.h>
#include <fmt/ranges.h>
#include "stages/runtime/cpu/engine/block.hpp"
#include "stages/runtime/cpu/engine/fault.hpp"
#include "stages/runtime/cpu/engine/grid.hpp"
#include "stages/runtime/cpu/instructions/decoders.hpp"

namespace stages::cpu {

// suld.b and sust.b, on surface objects. A step finds each lane's address, and an ordinary load or
// store follows.
namespace {

enum class Boundary : s32 { Trap, Clamp, Zero };

// Fits in Op::immediate.
struct SurfaceAccess {
  Boundary boundary;
  s32 bytes;
};

const Texture& surface_of(const Op& op, Warp& warp, int lane) {
  const Textures* const textures = warp.block().grid().launch().textures.get();
  const u64 handle = warp.at<u64>(op.source(0))[lane];
  if (textures != nullptr && textures->contains(handle) && textures->at(handle).is_surface)
    return textures->at(handle);
  throw Fault{
      cudaErrorIllegalAddress,
      finding_at(op, warp, lane, "invalid_texture",
                 "uses a surface object that was never created, or was destroyed. Check what "
                 "cudaCreateSurfaceObject returned.")};
}

// Sources: the surface, x in bytes, y, and z or the layer. Results: the address, and whether it is
// to be accessed.
const Op* run_surface_address(const Op& op, Warp& warp, Mask lanes) {
  const auto [boundary, bytes] = std::bit_cast<SurfaceAccess>(op.immediate);
  Mask accessed = 0;
  for (const int lane : Lanes{lanes}) {
    const Texture& surface = surface_of(op, warp, lane);
    const std::array<s64, 3> last = {static_cast<s64>(surface.pitch) - bytes, surface.size[1] - 1,
                                     surface.size[2] - 1};
    std::array<s64, 3> given;
    std::array<s64, 3> inside;
    for (int axis = 0; axis < 3; ++axis) {
      given[axis] = warp.at<s32>(op.source(1 + axis))[lane];
      inside[axis] = std::max<s64>(std::min(given[axis], last[axis]), 0);
    }
    if (inside != given && boundary == Boundary::Trap) {
      throw Fault{
          cudaErrorIllegalAddress,
          finding_at(
              op, warp, lane, "out_of_bounds",
              fmt::format("uses a surface at ({}), but it has {} rows of {} bytes in {} "
                          "slice(s). The x coordinate counts bytes. Guard the access, or pass "
                          "cudaBoundaryModeClamp or cudaBoundaryModeZero.",
                          fmt::join(given, ","), surface.size[1], surface.pitch, surface.size[2]))};
    }
    accessed |= Mask{inside == given || boundary == Boundary::Clamp} << lane;
    warp.at<u64>(op.slots[0])[lane] =
        surface.address + (inside[2] * surface.size[1] + inside[1]) * surface.pitch + inside[0];
  }
  warp.set_predicate(op.slots[1], lanes, accessed);
  return &op + 1;
}

// Of `[surface, {layer, x, y}]` or `[surface, {x, y, z}]`, in the order of the op above.
Slots take_surface_coordinates(Builder& builder, const ptx::Operand& operand) {
  const std::string_view shape = builder.mnemonic.take_one_of({"1d", "2d", "3d", "a1d", "a2d"});
  if (shape.empty() || operand.elements.size() != 2) throw Unsupported();
  const std::size_t layers = shape[0] == 'a' ? 1 : 0;
  const std::size_t dimensions = shape[layers] - '0';
  const std::vector<ptx::Operand> given = builder.parts(operand.elements[1]);
  if (given.size() < layers + dimensions) throw Unsupported();
  Slots sources(4, builder.constant(0, Type::s32));
  sources[0] = builder.source(operand.elements[0], Type::u64);
  for (std::size_t i = 0; i < dimensions; ++i)
    sources[1 + i] = builder.source(given[layers + i], Type::s32);
  if (layers > 0) sources[3] = builder.source(given[0], Type::s32);
  return sources;
}

}  // namespace

void decode_surface_access(Builder& builder) {
  Mnemonic& mnemonic = builder.mnemonic;
  const bool loads = mnemonic.opcode() == "suld";
  if (!mnemonic.take("b")) throw Unsupported();
  const Slots coordinates = take_surface_coordinates(builder, builder.operand(loads ? 1 : 0));
  take_memory_order(mnemonic);
  const std::vector<ptx::Operand> elements = builder.parts(builder.operand(loads ? 0 : 1));
  if (take_vector_size(mnemonic) != elements.size()) throw Unsupported();
  const Type type = mnemonic.take_type();
  const std::string_view mode = mnemonic.take_one_of({"trap", "clamp", "zero"});
  const Boundary boundary = mode == "clamp"  ? Boundary::Clamp
                            : mode == "zero" ? Boundary::Zero
                                             : Boundary::Trap;

  const Address address{builder.temporary(Type::u64), 0, Space::Global};
  const Slot accessed = builder.temporary(Type::pred);
  builder.emit(run_surface_address, {address.base, accessed}, coordinates).immediate =
      std::bit_cast<s64>(
          SurfaceAccess{boundary, static_cast<s32>(elements.size() * bytes_of(type))});
  const Slot guard = builder.guard_where(accessed);
  Slots values;
  if (!loads) {
    for (const ptx::Operand& element : elements) values.push_back(builder.source(element, type));
    return address.store(builder, type, values, guard);
  }
  values = address.load(builder, type, elements.size(), guard);
  for (std::size_t i = 0; i < values.size(); ++i) {
    builder.assign(elements[i], type,
                   builder.compute(bytes_of(type) == 8 ? "selp.b64" : "selp.b32",
                                   {values[i], builder.constant(0, type), accessed}));
  }
}

}  // namespace stages::cpu
