// The texture unit. The programming guide gives only the outline of its fixed-point arithmetic; the
// widths and roundings here reproduce an H200's results.

#include "stages/runtime/cpu/memory/texture.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>

#include "stages/runtime/cpu/base/floats.hpp"
#include "stages/runtime/cpu/base/half.hpp"
#include "stages/runtime/cpu/base/simd.hpp"

namespace stages::cpu {
namespace {

// Positions within a texel, and weights, count in 256ths.
constexpr int kWhole = 256;

// What a texture stores in each channel.
struct Channel {
  int bits;
  int count;
  bool is_float;
  bool is_signed;
  bool normalised;  // an integer that is read as a float between 0 or -1 and 1

  explicit Channel(const Texture& texture)
      : bits(texture.format.x),
        count(texture.format.z != 0   ? 4
              : texture.format.y != 0 ? 2
                                      : 1),
        is_float(texture.format.f == cudaChannelFormatKindFloat),
        is_signed(texture.format.f == cudaChannelFormatKindSigned),
        normalised(texture.sampling.readMode == cudaReadModeNormalizedFloat) {}

  int largest() const { return (1 << (bits - int{is_signed})) - 1; }

  // An integer is extended to 32 bits, and a half becomes a float.
  u32 load(const std::byte* address) const {
    u32 value = 0;
    if (bits == 32) return std::memcpy(&value, address, 4), value;
    bits == 16 ? std::memcpy(&value, address, 2) : std::memcpy(&value, address, 1);
    if (is_signed) return static_cast<s32>(value << (32 - bits)) >> (32 - bits);
    if (!is_float) return value;
    const f64 number = widen(F16{static_cast<u16>(value)});
    if (std::isnan(number)) return (value & 0x8000) << 16 | 0x7F80'0000 | value << 13;
    return std::bit_cast<u32>(static_cast<f32>(number));
  }

  // The border colour is cut down to what a texel could hold.
  u32 border(f32 colour) const {
    if (normalised) {
      return static_cast<s32>(std::clamp(colour, is_signed ? -1.0F : 0.0F, 1.0F) * f64(largest()));
    }
    return std::bit_cast<u32>(colour) & (is_float && bits == 16 ? ~0x1FFFU : ~0U);
  }
};

u32 as_fraction(s64 value, int largest) {
  return std::bit_cast<u32>(std::max(static_cast<f32>(value) / static_cast<f32>(largest), -1.0F));
}

Texel as_read(const Channel& channel, Texel texel) {
  if (!channel.normalised) return texel;
  const auto read = [&](int i) {
    return i < channel.count ? as_fraction(static_cast<s32>(texel[i]), channel.largest()) : 0;
  };
  return {read(0), read(1), read(2), read(3)};
}

// A negative position stands for the border.
Texel load_texel(const Texture& texture, const Channel& channel, const std::byte* data,
                 std::array<int, 3> position) {
  Texel texel{};
  if (std::ranges::min(position) < 0) {
    for (int i = 0; i < channel.count; ++i)
      texel[i] = channel.border(texture.sampling.borderColor[i]);
    return texel;
  }
  data += (static_cast<u64>(position[2]) * texture.size[1] + position[1]) * texture.pitch +
          static_cast<u64>(position[0]) * texel_bytes(texture.format);
  if (channel.count == 1) return {channel.load(data)};
  for (int i = 0; i < channel.count; ++i) texel[i] = channel.load(data + i * channel.bits / 8);
  return texel;
}

// The texel that stands in for one outside the texture; -1 for the border.
int apply_address_mode(const Texture& texture, int axis, s64 index) {
  const s64 size = texture.size[axis];
  if (index >= 0 && index < size) return static_cast<int>(index);
  const cudaTextureAddressMode mode = texture.sampling.addressMode[axis];
  if (mode == cudaAddressModeBorder) return -1;
  // Wrapping and mirroring need normalised coordinates; without them the hardware clamps.
  if (mode == cudaAddressModeClamp || texture.sampling.normalizedCoords == 0) {
    return static_cast<int>(std::clamp<s64>(index, 0, size - 1));
  }
  const s64 period = mode == cudaAddressModeWrap ? size : 2 * size;
  index = (index % period + period) % period;
  return static_cast<int>(index < size ? index : period - 1 - index);
}

// A normalised coordinate is cut to 21 bits of fraction, or to a few more for a large texture.
f64 in_texels(const Texture& texture, int axis, f32 coordinate) {
  if (std::isnan(coordinate)) return 0;
  const f64 bounded = std::clamp(flush_subnormal(coordinate), -0x1p30F, 0x1p30F);
  if (texture.sampling.normalizedCoords == 0) return bounded;
  const int size = texture.size[axis];
  const f64 steps = size <= 8192 ? 0x1p21 : size <= 65536 ? 0x1p22 : 0x1p23;
  return std::floor(bounded * steps) / steps * size;
}

// One of the texels around a position.
struct Tap {
  Texel texel{};  // zero if the position is level with the tap's neighbour
  int weight = 0;
};
using Square = std::array<Tap, 4>;  // x changes first

// Shares out the weight of a square along x, then along y. The shares always add up.
void weigh(Square& square, int weight, int x, int y) {
  const int right = (weight * x + kWhole / 2) / kWhole;
  square[3].weight = (right * y + kWhole / 2) / kWhole;
  square[1].weight = right - square[3].weight;
  square[2].weight = ((weight - right) * y + kWhole / 2 - 1) / kWhole;
  square[0].weight = weight - right - square[2].weight;
}

f64 power_of_two_below(f64 value) {
  return std::bit_cast<f64>(std::bit_cast<u64>(value) & 0x7FF0'0000'0000'0000);
}

// The texels of a square are aligned to the largest, with four bits more than their precision. The
// sum is rounded to that precision, ties away from zero.
u32 blend_floats(std::span<const Square> squares, int index, bool half) {
  const f64 last_place = half ? 0x1p-10 : 0x1p-23;
  const f64 least_normal = half ? 0x1p-14 : 0x1p-126;
  const auto value = [&](const Tap& tap) -> f64 {
    return flush_subnormal(std::bit_cast<f32>(tap.texel[index]));
  };
  f64 sum = -0.0;
  for (const Square& square : squares) {
    f64 largest = least_normal;
    for (const Tap& tap : square) {
      if (tap.weight != 0) largest = std::max(largest, std::fabs(value(tap)));
    }
    const f64 unit = std::isinf(largest) ? 1 : power_of_two_below(largest) * last_place / 16;
    for (const Tap& tap : square) {
      if (!std::isfinite(value(tap))) {
        sum += value(tap);  // even if its weight was rounded to nothing
      } else if (tap.weight != 0) {
        sum += std::trunc(value(tap) / unit) * unit * tap.weight / kWhole;
      }
    }
  }
  if (std::isnan(sum)) return half ? 0x7FFF'E000 : 0x7FFF'FFFF;
  const f64 unit =
      std::isinf(sum) ? 1 : std::max(power_of_two_below(sum), least_normal) * last_place;
  return std::bit_cast<u32>(flush_subnormal(static_cast<f32>(std::round(sum / unit) * unit)));
}

// The sum is rescaled to a 16-bit integer, which is then read as a texel would be.
u32 blend_integers(std::span<const Square> squares, int index, const Channel& channel) {
  s64 sum = 0;
  for (const Square& square : squares) {
    for (const Tap& tap : square) sum += s64{tap.weight} * static_cast<s32>(tap.texel[index]);
  }
  if (channel.bits == 8 && channel.is_signed) {
    return as_fraction(sum + (((sum >> 4) * 257 + 1024) >> 11), 32767);
  }
  if (channel.bits == 8) sum *= 257;
  return as_fraction((sum + kWhole / 2) >> 8, channel.is_signed ? 32767 : 65535);
}

Texel fetch(const Texture& texture, const Channel& channel, const std::byte* data,
            std::array<int, 3> position) {
  const auto& size = texture.size;
  for (int axis = 0; axis < 3; ++axis) {
    if (position[axis] < 0 || position[axis] >= size[axis]) return {};
  }
  return as_read(channel, load_texel(texture, channel, data, position));
}

template <int given_dimensions>
Texel sample(const Texture& texture, const Channel& channel, const std::byte* data,
             std::array<f32, 3> position, int layer) {
  const auto& size = texture.size;
  const cudaTextureDesc& sampling = texture.sampling;
  if (texture.resource.resType == cudaResourceTypeLinear) return {};  // only tex1Dfetch can read it
  std::array<int, 3> index = {0, 0, static_cast<int>(std::min<u32>(layer, size[2] - 1))};
  if (sampling.filterMode == cudaFilterModePoint) {
    for (int axis = 0; axis < given_dimensions; ++axis) {
      const f64 texel = std::floor(in_texels(texture, axis, position[axis]));
      index[axis] = apply_address_mode(texture, axis, static_cast<s64>(texel));
    }
    return as_read(channel, load_texel(texture, channel, data, index));
  }

  // A 1D texture is one row, sampled on its upper edge: a border above it has half the weight.
  if (given_dimensions == 1) position[1] = 0;
  constexpr int kDimensions = std::max(given_dimensions, 2);
  std::array<s64, 3> first{};
  std::array<int, 3> fraction{};
  for (int axis = 0; axis < kDimensions; ++axis) {
    const f64 from_centre = in_texels(texture, axis, position[axis]) - 0.5;
    auto fixed = static_cast<s64>(std::floor(from_centre * kWhole + 0.5));
    const cudaTextureAddressMode mode = sampling.addressMode[axis];
    if (mode == cudaAddressModeClamp ||
        (mode != cudaAddressModeBorder && sampling.normalizedCoords == 0)) {
      fixed = std::clamp<s64>(fixed, 0, s64{kWhole} * (size[axis] - 1));
    }
    first[axis] = fixed >> 8;
    fraction[axis] = static_cast<int>(fixed & (kWhole - 1));
  }

  // At the centre of a texel there is nothing to blend, but a subnormal or a NaN is still changed.
  if (fraction == std::array<int, 3>{} && channel.is_float && channel.bits == 32 &&
      channel.count == 1) {
    for (int axis = 0; axis < kDimensions; ++axis)
      index[axis] = apply_address_mode(texture, axis, first[axis]);
    const Texel texel = load_texel(texture, channel, data, index);
    if (texel[0] == 0 || std::isnormal(std::bit_cast<f32>(texel[0]))) return texel;
  }

  std::array<Square, 2> squares;
  const std::span used(squares.data(), fraction[2] == 0 ? 1 : 2);
  weigh(squares[0], kWhole - fraction[2], fraction[0], fraction[1]);
  weigh(squares[1], fraction[2], fraction[0], fraction[1]);
  const int between =
      int{fraction[0] != 0} | int{fraction[1] != 0} << 1 | int{fraction[2] != 0} << 2;
  for (int corner = 0; corner < 8; ++corner) {
    if ((corner & ~between) != 0) continue;
    for (int axis = 0; axis < kDimensions; ++axis) {
      index[axis] = apply_address_mode(texture, axis, first[axis] + (corner >> axis & 1));
    }
    squares[corner / 4][corner % 4].texel = load_texel(texture, channel, data, index);
  }
  Texel result{};
  for (int i = 0; i < channel.count; ++i) {
    result[i] = channel.is_float ? blend_floats(used, i, channel.bits == 16)
                                 : blend_integers(used, i, channel);
  }
  return result;
}

template <int dimensions>
void read_lanes(const Texture& texture, const std::byte* data, const TextureReads& reads) {
  const Channel channel(texture);
  for (const int lane : Lanes{reads.lanes}) {
    const int layer = reads.layers != nullptr ? reads.layers[lane] : 0;
    const auto at = [&](int axis) {
      return axis < dimensions ? reads.coordinates[axis][lane] : axis == 2 ? layer : 0;
    };
    const auto real = [&](int axis) { return std::bit_cast<f32>(at(axis)); };
    const Texel texel = reads.by_index ? fetch(texture, channel, data, {at(0), at(1), at(2)})
                                       : sample<dimensions>(texture, channel, data,
                                                            {real(0), real(1), real(2)}, layer);
    for (int i = 0; i < 4; ++i) reads.channels[i][lane] = texel[i];
  }
}

void read_portably(const Texture& texture, const std::byte* data, const TextureReads& reads) {
  if (reads.dimensions == 1) read_lanes<1>(texture, data, reads);
  if (reads.dimensions == 2) read_lanes<2>(texture, data, reads);
  if (reads.dimensions == 3) read_lanes<3>(texture, data, reads);
}

// With these instructions, rounding a double needs no call.
SIMD_HANDLER void read_with_simd(const Texture& texture, const std::byte* data,
                                 const TextureReads& reads) {
  read_portably(texture, data, reads);
}

}  // namespace

int texel_bytes(const cudaChannelFormatDesc& format) {
  return (format.x + format.y + format.z + format.w) / 8;
}

u64 Texture::bytes() const {
  return pitch * (static_cast<u64>(size[1]) * size[2] - 1) +
         static_cast<u64>(size[0]) * texel_bytes(format);
}

void Texture::read(const std::byte* data, const TextureReads& reads) const {
  has_simd() ? read_with_simd(*this, data, reads) : read_portably(*this, data, reads);
}

}  // namespace stages::cpu
