// tex, on texture objects.

#include "stages/runtime/cpu/engine/block.hpp"
#include "stages/runtime/cpu/instructions/decoders.hpp"

namespace stages::cpu {
namespace {

// Fits in Op::immediate.
struct Geometry {
  s32 dimensions;
  s16 layers;    // 1 if the first coordinate is a layer
  s16 by_index;  // 1 for integer coordinates
};

struct Bound {
  const Texture* texture = nullptr;
  const std::byte* data = nullptr;
};

Bound bind(const Op& op, Warp& warp, int lane, u64 handle) {
  const Machine& machine = warp.block().grid().machine();
  const Textures* const textures = warp.block().grid().launch().textures.get();
  if (textures == nullptr || !textures->contains(handle) || textures->at(handle).is_surface) {
    throw Fault{cudaErrorIllegalAddress,
                finding_at(op, warp, lane, "invalid_texture",
                           "reads a texture object that was never created, or was destroyed. "
                           "Check what cudaCreateTextureObject returned.")};
  }
  const Texture& texture = textures->at(handle);
  const std::byte* data = machine.memory.host_range(texture.address, texture.bytes());
  if (data == nullptr) {
    throw Fault{
        cudaErrorIllegalAddress,
        finding_at(op, warp, lane, "use_after_free",
                   "reads a texture whose memory has been freed. Free it after its last use.")};
  }
  return {&texture, data};
}

// tex1Dfetch is for linear memory, and the other functions are for arrays and pitched memory.
// A GPU answers 0 to the wrong one.
bool suits(const Op& op, Warp& warp, int lane, const Texture& texture) {
  const auto [dimensions, layers, by_index] = std::bit_cast<Geometry>(op.immediate);
  const bool linear = texture.resource.resType == cudaResourceTypeLinear;
  const bool fetches_linear = dimensions == 1 && layers == 0 && by_index != 0;
  if (linear ? dimensions == 1 : !fetches_linear) return true;
  warp.block().grid().warn_once(op, [&] {
    return finding_at(op, warp, lane, "bad_argument",
                      linear
                          ? fmt::format("reads a texture in {} dimensions, but its resource is "
                                        "cudaResourceTypeLinear, which has no rows. A GPU gives 0. "
                                        "Use cudaResourceTypePitch2D or an array.",
                                        dimensions)
                          : "calls tex1Dfetch on a texture whose resource is not "
                            "cudaResourceTypeLinear. A GPU gives 0. Use tex1D or tex2D.");
  });
  return false;
}

// Sources: the texture, the layer if there is one, and the coordinates.
const Op* run_tex(const Op& op, Warp& warp, Mask lanes) {
  const auto [dimensions, layers, by_index] = std::bit_cast<Geometry>(op.immediate);
  TextureReads reads{.dimensions = dimensions,
                     .by_index = by_index != 0,
                     .layers = layers != 0 ? warp.at<s32>(op.source(1)) : nullptr};
  for (int axis = 0; axis < dimensions; ++axis)
    reads.coordinates[axis] = warp.at<s32>(op.source(1 + layers + axis));
  for (int i = 0; i < 4; ++i) reads.channels[i] = warp.at<u32>(op.slots[i]);
  const u64* const handles = warp.at<u64>(op.source(0));
  for (; lanes != 0; lanes &= ~reads.lanes) {
    const int first = *Lanes{lanes};
    reads.lanes = 0;
    for (const int lane : Lanes{lanes})
      reads.lanes |= Mask{handles[lane] == handles[first]} << lane;
    const Bound bound = bind(op, warp, first, handles[first]);
    if (suits(op, warp, first, *bound.texture)) {
      bound.texture->read(bound.data, reads);
      continue;
    }
    for (const int lane : Lanes{reads.lanes}) {
      for (u32* const channel : reads.channels) channel[lane] = 0;
    }
  }
  return &op + 1;
}

}  // namespace

void decode_tex(Builder& builder) {
  Mnemonic& mnemonic = builder.mnemonic;
  const std::string_view shape = mnemonic.take_one_of({"1d", "2d", "3d", "a1d", "a2d"});
  const std::vector<ptx::Operand> channels = builder.parts(builder.operand(0));
  const std::vector<ptx::Operand>& address = builder.operand(1).elements;
  if (shape.empty() || take_vector_size(mnemonic) != 4 || channels.size() != 4 ||
      address.size() != 2 || builder.operand_count() != 2) {
    throw Unsupported();
  }
  const Type type = mnemonic.take_type();
  const Type coordinate_type = mnemonic.take_type();
  const Geometry geometry{shape[shape.size() - 2] - '0', shape[0] == 'a',
                          !is_float(coordinate_type)};
  const std::vector<ptx::Operand> coordinates = builder.parts(address[1]);
  const std::size_t count = geometry.dimensions + geometry.layers;
  if (bytes_of(type) != 4 || coordinates.size() < count) throw Unsupported();

  Slots sources = {builder.source(address[0], Type::u64)};
  for (std::size_t i = 0; i < count; ++i) {
    sources.push_back(builder.source(coordinates[i], coordinate_type));
  }
  const Slots values = builder.temporaries(type, 4);
  Op& op = builder.emit(run_tex, values, sources);
  op.immediate = std::bit_cast<s64>(geometry);
  op.access.kind = Access::Kind::Texture;
  for (std::size_t i = 0; i < 4; ++i) builder.assign(channels[i], type, values[i]);
}

}  // namespace stages::cpu
