// Arrays, texture objects and surface objects.

#include "stages/runtime/cpu/cudart/context.hpp"
#include "stages/runtime/cpu/cudart/properties.hpp"

namespace stages::cpu {
namespace {

// One, two or four channels of the same size.
void check_format(const cudaChannelFormatDesc& format) {
  if (format.f > cudaChannelFormatKindNone) refuse("packed and block-compressed texture formats");
  const bool is_float = format.f == cudaChannelFormatKindFloat;
  require(format.f != cudaChannelFormatKindNone &&
              (format.x == 32 || format.x == 16 || (format.x == 8 && !is_float)) &&
              (format.y == 0 || format.y == format.x) && (format.z == 0 || format.z == format.y) &&
              format.w == format.z,
          cudaErrorInvalidChannelDescriptor);
}

bool is_array_shape(const cudaDeviceProp& device, cudaExtent size, unsigned flags) {
  const auto within = [&](u64 width, u64 height, u64 depth) {
    return size.width <= width && size.height <= height && size.depth <= depth;
  };
  if (size.width == 0 || flags >= 2 * cudaArrayDeferredMapping) return false;
  if ((flags & cudaArrayTextureGather) != 0 && (size.height == 0 || size.depth > 0)) return false;
  if ((flags & cudaArrayLayered) != 0) {
    const auto& [width, height, layers] = device.maxTexture2DLayered;
    return size.depth > 0 && within(width, height, layers);
  }
  if (size.depth == 0) return within(device.maxTexture2D[0], device.maxTexture2D[1], 0);
  return size.height > 0 &&
         (within(device.maxTexture3D[0], device.maxTexture3D[1], device.maxTexture3D[2]) ||
          within(device.maxTexture3DAlt[0], device.maxTexture3DAlt[1], device.maxTexture3DAlt[2]));
}

void allocate_array(Context& state, cudaArray_t* handle, const cudaChannelFormatDesc* format,
                    cudaExtent extent, unsigned flags) {
  if ((flags & cudaArrayCubemap) != 0) refuse("cubemap textures (cudaArrayCubemap)");
  require(handle != nullptr);
  check_format(out(format));
  require(is_array_shape(device_properties(state.registry), extent, flags));
  Array array{*format, extent, flags};
  const Allocation* allocation =
      state.machine.memory.allocate(Memory::Array, array.pitch() * array.rows() * array.slices());
  require(allocation != nullptr, cudaErrorMemoryAllocation);
  array.address = allocation->address;
  *handle = state.arrays.add(array);
}

// Sets where the texels are and how they are laid out.
void place(Context& state, Texture& texture) {
  const cudaDeviceProp& device = device_properties(state.registry);
  const auto& resource = texture.resource.res;
  if (texture.resource.resType == cudaResourceTypeArray) {
    const Array& array = state.arrays.at(resource.array.array);
    texture.format = array.format;
    texture.address = array.address;
    texture.pitch = array.pitch();
    texture.size = {int(array.extent.width), int(array.rows()), int(array.slices())};
    return;
  }
  if (texture.resource.resType == cudaResourceTypeLinear) {
    check_format(texture.format = resource.linear.desc);
    const u64 texels = resource.linear.sizeInBytes / texel_bytes(texture.format);
    require(std::cmp_less_equal(texels, device.maxTexture1DLinear));
    texture.address = address_of(resource.linear.devPtr);
    // A GPU accepts a size beyond the allocation, and NVIDIA's samples give one. Texels there read
    // as 0.
    const Allocation* const holder = state.machine.memory.find(texture.address);
    const u64 room = holder != nullptr && holder->holds(texture.address, 0)
                         ? holder->address + holder->bytes - texture.address
                         : 0;
    texture.size[0] =
        static_cast<int>(room == 0 ? texels : std::min(texels, room / texel_bytes(texture.format)));
  } else {
    require(texture.resource.resType == cudaResourceTypePitch2D);
    const auto& [pointer, format, width, height, pitch] = resource.pitch2D;
    check_format(texture.format = format);
    if (pitch % device.texturePitchAlignment != 0) {
      fail(cudaErrorInvalidValue,
           "The pitch is {} bytes, and must be a multiple of {}. Allocate with cudaMallocPitch.",
           pitch, device.texturePitchAlignment);
    }
    require(width > 0 && std::cmp_less_equal(width, device.maxTexture2DLinear[0]) && height > 0 &&
            std::cmp_less_equal(height, device.maxTexture2DLinear[1]) &&
            pitch >= width * texel_bytes(format));
    texture.address = address_of(pointer);
    texture.pitch = pitch;
    texture.size = {int(width), int(height), 1};
  }
  require(texture.address % device.textureAlignment == 0);
  if (state.machine.memory.host_range(texture.address, texture.bytes()) == nullptr)
    fail(cudaErrorInvalidValue,
         "The texture's {} bytes do not lie within one allocation of device memory.",
         texture.bytes());
}

// Only floats can be filtered, and only small integers can be read as floats.
void check_sampling(const Texture& texture) {
  if (texture.sampling.sRGB != 0) refuse("sRGB textures");
  require(static_cast<unsigned>(texture.sampling.filterMode) <= cudaFilterModeLinear &&
          static_cast<unsigned>(texture.sampling.addressMode[0]) <= cudaAddressModeBorder);
  const bool is_float = texture.format.f == cudaChannelFormatKindFloat;
  const bool normalised = texture.sampling.readMode == cudaReadModeNormalizedFloat;
  require(!normalised || (!is_float && texture.format.x < 32), cudaErrorInvalidNormSetting);
  require(texture.sampling.filterMode == cudaFilterModePoint || is_float || normalised,
          cudaErrorInvalidFilterSetting);
}

// Launches that have been submitted keep the table as it was.
Textures& textures_to_change(Context& state) {
  if (state.textures.use_count() > 1) state.textures = std::make_shared<Textures>(*state.textures);
  return *state.textures;
}

void add_texture(Context& state, cudaTextureObject_t* handle, const Texture& texture) {
  static cudaTextureObject_t last_handle = 0;
  out(handle) = ++last_handle;
  textures_to_change(state)[*handle] = texture;
}

const Texture& texture_of(const Context& state, cudaTextureObject_t handle) {
  require(state.textures->contains(handle));
  return state.textures->at(handle);
}

}  // namespace

extern "C" {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                            cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width,
                            size_t height, unsigned flags) {
  return api(
      [&](Context& state) { allocate_array(state, array, format, {width, height, 0}, flags); });
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                              cudaExtent extent, unsigned flags) {
  return api([&](Context& state) { allocate_array(state, array, format, extent, flags); });
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return api([&](Context& state) {
    if (array == nullptr) return;
    state.synchronise_all();
    state.scheduler.release(*state.machine.memory.find(state.arrays.at(array).address));
    state.arrays.remove(array);
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return api([&](Context& state) { out(format) = state.arrays.at(array).format; });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags,
                             cudaArray_t handle) {
  return api([&](Context& state) {
    const Array& array = state.arrays.at(handle);
    if (format != nullptr) *format = array.format;
    if (extent != nullptr) *extent = array.extent;
    if (flags != nullptr) *flags = array.flags;
  });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* handle, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling,
                                    const cudaResourceViewDesc* view) {
  return api([&](Context& state) {
    if (view != nullptr) refuse("resource views (cudaCreateTextureObject)");
    Texture texture{out(resource), out(sampling)};
    place(state, texture);
    check_sampling(texture);
    add_texture(state, handle, texture);
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t handle) {
  return api([&](Context& state) { textures_to_change(state).erase(handle); });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* handle, const cudaResourceDesc* resource) {
  return api([&](Context& state) {
    if (out(resource).resType != cudaResourceTypeArray)
      fail(cudaErrorInvalidChannelDescriptor,
           "A surface needs an array. Allocate one with cudaMallocArray.");
    Texture surface{.resource = *resource, .is_surface = true};
    place(state, surface);
    add_texture(state, handle, surface);
  });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t handle) {
  return api([&](Context& state) { textures_to_change(state).erase(handle); });
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource,
                                             cudaSurfaceObject_t handle) {
  return api([&](Context& state) { out(resource) = texture_of(state, handle).resource; });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource,
                                             cudaTextureObject_t handle) {
  return api([&](Context& state) { out(resource) = texture_of(state, handle).resource; });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t handle) {
  return api([&](Context& state) { out(sampling) = texture_of(state, handle).sampling; });
}
}

}  // namespace stages::cpu
