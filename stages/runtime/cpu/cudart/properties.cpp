#include "stages/runtime/cpu/cudart/properties.hpp"

#include <cstddef>
#include <cstring>

#include "stages/model/multiprocessor.hpp"
#include "stages/runtime/cpu/cudart/context.hpp"

#undef cudaGetDeviceProperties

namespace stages::cpu {
namespace {

constexpr int kDefaultArchitecture = 75;  // for a program without kernels

// What is not set here is 0, which for a feature means that the device lacks it.
struct Description {
  cudaDeviceProp properties{.name = "cudastages CPU device"};
  std::map<cudaDeviceAttr, int> attributes;

  template <class Field>
  void set(cudaDeviceAttr attribute, Field& field, int value) {
    field = static_cast<Field>(attributes[attribute] = value);
  }

  Description(const Multiprocessor& limits, const Card& card) {
    cudaDeviceProp& p = properties;
    p.totalGlobalMem = context().machine.memory.capacity();
    set(cudaDevAttrMaxThreadsPerBlock, p.maxThreadsPerBlock, 1024);
    set(cudaDevAttrMaxBlockDimX, p.maxThreadsDim[0], 1024);
    set(cudaDevAttrMaxBlockDimY, p.maxThreadsDim[1], 1024);
    set(cudaDevAttrMaxBlockDimZ, p.maxThreadsDim[2], 64);
    set(cudaDevAttrMaxGridDimX, p.maxGridSize[0], INT32_MAX);
    set(cudaDevAttrMaxGridDimY, p.maxGridSize[1], 65535);
    set(cudaDevAttrMaxGridDimZ, p.maxGridSize[2], 65535);
    set(cudaDevAttrWarpSize, p.warpSize, 32);
    set(cudaDevAttrMaxRegistersPerBlock, p.regsPerBlock, limits.registers_per_block);
    set(cudaDevAttrMaxRegistersPerMultiprocessor, p.regsPerMultiprocessor, 65536);
    set(cudaDevAttrMaxSharedMemoryPerBlock, p.sharedMemPerBlock, 49152);
    set(cudaDevAttrTotalConstantMemory, p.totalConstMem, 65536);
    set(cudaDevAttrMaxPitch, p.memPitch, INT32_MAX);
    set(cudaDevAttrClockRate, p.clockRate, card.boost_mhz * 1000);
    set(cudaDevAttrMemoryClockRate, p.memoryClockRate, card.memory_mhz * 1000);
    set(cudaDevAttrGlobalMemoryBusWidth, p.memoryBusWidth, card.bus_bits);
    set(cudaDevAttrL2CacheSize, p.l2CacheSize, card.l2_kib * 1024);
    set(cudaDevAttrSingleToDoublePrecisionPerfRatio, p.singleToDoublePrecisionPerfRatio,
        card.floats_for_each_double);
    set(cudaDevAttrGpuOverlap, p.deviceOverlap, 1);
    set(cudaDevAttrAsyncEngineCount, p.asyncEngineCount, 1);
    set(cudaDevAttrUnifiedAddressing, p.unifiedAddressing, 1);
    set(cudaDevAttrCanMapHostMemory, p.canMapHostMemory, 1);
    set(cudaDevAttrHostRegisterSupported, p.hostRegisterSupported, 1);
    set(cudaDevAttrCanUseHostPointerForRegisteredMem, p.canUseHostPointerForRegisteredMem, 1);
    set(cudaDevAttrConcurrentKernels, p.concurrentKernels, 1);
    set(cudaDevAttrComputePreemptionSupported, p.computePreemptionSupported, 1);
    set(cudaDevAttrHostRegisterReadOnlySupported, p.hostRegisterReadOnlySupported, 1);
    set(cudaDevAttrCooperativeLaunch, p.cooperativeLaunch, limits.sm >= 60 ? 1 : 0);
    set(cudaDevAttrMaxSurface1DWidth, p.maxSurface1D, 32768);
    set(cudaDevAttrMaxSurface2DWidth, p.maxSurface2D[0], 131072);
    set(cudaDevAttrMaxSurface2DHeight, p.maxSurface2D[1], 65536);
    set(cudaDevAttrMaxSurface3DWidth, p.maxSurface3D[0], 16384);
    set(cudaDevAttrMaxSurface3DHeight, p.maxSurface3D[1], 16384);
    set(cudaDevAttrMaxSurface3DDepth, p.maxSurface3D[2], 16384);
    set(cudaDevAttrMaxSurface1DLayeredWidth, p.maxSurface1DLayered[0], 32768);
    set(cudaDevAttrMaxSurface1DLayeredLayers, p.maxSurface1DLayered[1], 2048);
    set(cudaDevAttrMaxSurface2DLayeredWidth, p.maxSurface2DLayered[0], 32768);
    set(cudaDevAttrMaxSurface2DLayeredHeight, p.maxSurface2DLayered[1], 32768);
    set(cudaDevAttrMaxSurface2DLayeredLayers, p.maxSurface2DLayered[2], 2048);
    set(cudaDevAttrSurfaceAlignment, p.surfaceAlignment, 512);
    set(cudaDevAttrMaxTexture3DWidthAlt, p.maxTexture3DAlt[0], 8192);
    set(cudaDevAttrMaxTexture3DHeightAlt, p.maxTexture3DAlt[1], 8192);
    set(cudaDevAttrMaxTexture3DDepthAlt, p.maxTexture3DAlt[2], 32768);
    set(cudaDevAttrMaxTexture2DGatherWidth, p.maxTexture2DGather[0], 32768);
    set(cudaDevAttrMaxTexture2DGatherHeight, p.maxTexture2DGather[1], 32768);
    set(cudaDevAttrManagedMemory, p.managedMemory, 1);
    set(cudaDevAttrConcurrentManagedAccess, p.concurrentManagedAccess, 1);
    set(cudaDevAttrMemoryPoolsSupported, p.memoryPoolsSupported, 1);
    set(cudaDevAttrStreamPrioritiesSupported, p.streamPrioritiesSupported, 1);
    set(cudaDevAttrGlobalL1CacheSupported, p.globalL1CacheSupported, 1);
    set(cudaDevAttrLocalL1CacheSupported, p.localL1CacheSupported, 1);
    set(cudaDevAttrTextureAlignment, p.textureAlignment, 512);
    set(cudaDevAttrTexturePitchAlignment, p.texturePitchAlignment, 32);
    set(cudaDevAttrMaxTexture1DWidth, p.maxTexture1D, 131072);
    set(cudaDevAttrMaxTexture1DLinearWidth, p.maxTexture1DLinear, 1 << 28);
    set(cudaDevAttrMaxTexture2DWidth, p.maxTexture2D[0], 131072);
    set(cudaDevAttrMaxTexture2DHeight, p.maxTexture2D[1], 65536);
    set(cudaDevAttrMaxTexture2DLinearWidth, p.maxTexture2DLinear[0], 131072);
    set(cudaDevAttrMaxTexture2DLinearHeight, p.maxTexture2DLinear[1], 65000);
    set(cudaDevAttrMaxTexture2DLinearPitch, p.maxTexture2DLinear[2], 2097120);
    set(cudaDevAttrMaxTexture3DWidth, p.maxTexture3D[0], 16384);
    set(cudaDevAttrMaxTexture3DHeight, p.maxTexture3D[1], 16384);
    set(cudaDevAttrMaxTexture3DDepth, p.maxTexture3D[2], 16384);
    set(cudaDevAttrMaxTexture1DLayeredWidth, p.maxTexture1DLayered[0], 32768);
    set(cudaDevAttrMaxTexture1DLayeredLayers, p.maxTexture1DLayered[1], 2048);
    set(cudaDevAttrMaxTexture2DLayeredWidth, p.maxTexture2DLayered[0], 32768);
    set(cudaDevAttrMaxTexture2DLayeredHeight, p.maxTexture2DLayered[1], 32768);
    set(cudaDevAttrMaxTexture2DLayeredLayers, p.maxTexture2DLayered[2], 2048);
    set(cudaDevAttrComputeCapabilityMajor, p.major, limits.sm / 10);
    set(cudaDevAttrComputeCapabilityMinor, p.minor, limits.sm % 10);
    set(cudaDevAttrMultiProcessorCount, p.multiProcessorCount, card.multiprocessors);
    set(cudaDevAttrMaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor, limits.threads);
    set(cudaDevAttrMaxBlocksPerMultiprocessor, p.maxBlocksPerMultiProcessor, limits.blocks);
    set(cudaDevAttrMaxSharedMemoryPerMultiprocessor, p.sharedMemPerMultiprocessor,
        limits.shared_bytes());
    set(cudaDevAttrMaxSharedMemoryPerBlockOptin, p.sharedMemPerBlockOptin,
        limits.most_shared_bytes_of_block());
    set(cudaDevAttrReservedSharedMemoryPerBlock, p.reservedSharedMemPerBlock,
        limits.reserved_shared_bytes());
  }
};

int architecture_of(const Registry& registry) {
  if (const Card* chosen = settings().options.card) return chosen->sm;
  int architecture = 0;
  for (const Module& module : registry.modules)
    architecture = std::max(architecture, module.architecture());
  return architecture == 0 ? kDefaultArchitecture : architecture;
}

Multiprocessor limits_for(int architecture) {
  Multiprocessor nearest = kMultiprocessors.front();
  for (const Multiprocessor& known : kMultiprocessors) {
    if (known.sm <= architecture) nearest = known;
  }
  return nearest;
}

const Description& description(const Registry& registry) {
  static const auto* const instance =
      new Description(limits_for(architecture_of(registry)), device_card(registry));
  return *instance;
}

// CUDA 13's structure is CUDA 12's without these, each an int, and with more fields at the end.
constexpr std::size_t kDroppedFields[] = {
    offsetof(cudaDeviceProp, clockRate),
    offsetof(cudaDeviceProp, deviceOverlap),
    offsetof(cudaDeviceProp, kernelExecTimeoutEnabled),
    offsetof(cudaDeviceProp, computeMode),
    offsetof(cudaDeviceProp, maxTexture1DLinear),
    offsetof(cudaDeviceProp, memoryClockRate),
    offsetof(cudaDeviceProp, singleToDoublePrecisionPerfRatio),
    offsetof(cudaDeviceProp, cooperativeMultiDeviceLaunch)};
// The fields of 8 bytes that follow the first of those. Each starts on a multiple of 8.
constexpr std::size_t kAlignedFields[] = {offsetof(cudaDeviceProp, totalConstMem),
                                          offsetof(cudaDeviceProp, textureAlignment),
                                          offsetof(cudaDeviceProp, surfaceAlignment),
                                          offsetof(cudaDeviceProp, sharedMemPerMultiprocessor),
                                          offsetof(cudaDeviceProp, sharedMemPerBlockOptin),
                                          offsetof(cudaDeviceProp, reservedSharedMemPerBlock)};
constexpr std::size_t kCuda13Bytes = 1008;

void write_for_cuda_13(const cudaDeviceProp& properties, std::byte* to) {
  std::memset(to, 0, kCuda13Bytes);
  const auto* const from = reinterpret_cast<const std::byte*>(&properties);
  std::size_t written = 0;
  for (std::size_t at = 0; at < offsetof(cudaDeviceProp, reserved); at += sizeof(int)) {
    if (std::ranges::contains(kDroppedFields, at)) continue;
    if (std::ranges::contains(kAlignedFields, at)) written = round_up(written, 8);
    std::memcpy(to + written, from + at, sizeof(int));
    written += sizeof(int);
  }
}

}  // namespace

const Card& device_card(const Registry& registry) {
  static const Card& card = settings().options.card != nullptr
                                ? *settings().options.card
                                : card_for(architecture_of(registry));
  return card;
}

int device_attribute(const Registry& registry, cudaDeviceAttr attribute) {
  constexpr int kFarPastTheLast = 1000;  // each release adds a few
  const int number = attribute;
  require(number > 0 && number < kFarPastTheLast);
  const auto& attributes = description(registry).attributes;
  return attributes.contains(attribute) ? attributes.at(attribute) : 0;
}

const cudaDeviceProp& device_properties(const Registry& registry) {
  return description(registry).properties;
}

extern "C" {

cudaError_t cudaGetDeviceProperties_v2(cudaDeviceProp* properties, int device) {
  return api_despite_fault([&](Context& state) {
    require_device(device);
    out(properties) = device_properties(state.registry);
  });
}

// CUDA 12's headers rename this one, so a call by the plain name comes from another release.
cudaError_t cudaGetDeviceProperties(std::byte* properties, int device) {
  return api_despite_fault([&](Context& state) {
    if (state.registry.index.toolkit() < 12000) refuse("cudaGetDeviceProperties before CUDA 12");
    require_device(device);
    write_for_cuda_13(device_properties(state.registry), &out(properties));
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return api_despite_fault([&](Context& state) {
    require_device(device);
    out(value) = device_attribute(state.registry, attribute);
  });
}
}

}  // namespace stages::cpu
