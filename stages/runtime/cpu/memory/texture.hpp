#pragma once

#include <texture_types.h>

#include <array>
#include <unordered_map>

#include "stages/runtime/cpu/base/numbers.hpp"
#include "stages/runtime/cpu/base/simd.hpp"

namespace stages::cpu {

using Texel = std::array<u32, 4>;  // integers, or the bits of floats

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
  Texel fetch(const std::byte* data, std::array<int, 3> position) const;
  Texel sample(const std::byte* data, std::array<f32, 3> position, int dimensions, int layer) const;

 private:
  Texel sample_portably(const std::byte* data, std::array<f32, 3> position, int dimensions,
                        int layer) const;
  SIMD_HANDLER Texel sample_with_simd(const std::byte* data, std::array<f32, 3> position,
                                      int dimensions, int layer) const;
};

using Textures = std::unordered_map<u64, Texture>;  // by handle

int texel_bytes(const cudaChannelFormatDesc& format);

}  // namespace stages::cpu
