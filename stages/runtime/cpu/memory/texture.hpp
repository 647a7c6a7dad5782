#pragma once

#include <texture_types.h>

#include <array>
#include <unordered_map>

#include "stages/runtime/cpu/base/lanes.hpp"
#include "stages/runtime/cpu/base/numbers.hpp"

namespace stages::cpu {

using Texel = std::array<u32, 4>;  // integers, or the bits of floats

// What the lanes of a warp ask of one texture. Each pointer is to a word for every lane.
struct TextureReads {
  Mask lanes = 0;
  int dimensions = 0;
  bool by_index = false;  // the coordinates are integers, not floats
  std::array<const s32*, 3> coordinates{};
  const s32* layers = nullptr;  // or null
  std::array<u32*, 4> channels{};
};

// A texture object: memory, its shape, and how it is sampled. A surface object is one that is not
// sampled.
struct Texture {
  cudaResourceDesc resource{};
  cudaTextureDesc sampling{};
  cudaChannelFormatDesc format{};
  bool is_surface = false;
  u64 address = 0;
  u64 pitch = 0;
  std::array<int, 3> size{1, 1, 1};  // in texels; the last is the depth or the number of layers

  u64 bytes() const;
  // `data` is where `address` really is.
  void read(const std::byte* data, const TextureReads& reads) const;
};

using Textures = std::unordered_map<u64, Texture>;  // by handle

int texel_bytes(const cudaChannelFormatDesc& format);

}  // namespace stages::cpu
