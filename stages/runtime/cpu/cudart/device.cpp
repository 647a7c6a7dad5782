// Choosing, configuring and resetting the one device.

#include <bit>
#include <cstdio>

#include "stages/runtime/cpu/cudart/context.hpp"
#include "stages/runtime/cpu/cudart/limits.hpp"
#include "stages/runtime/cpu/cudart/properties.hpp"

namespace stages::cpu {
namespace {

// A GPU stays unusable for the process after a kernel's fault, and the last error survives a reset.
void reset(Context& state) {
  try {
    state.synchronise_all();
  } catch (const Failure&) {
    state.sticky_error = cudaErrorDevicesUnavailable;
  }
  Machine& machine = state.machine;
  for (const Allocation* allocation : machine.memory.mapped_twice())
    state.host_watch.forget(*allocation);
  machine.memory.reset();
  machine.heap.reset();
  for (const Module& module : state.registry.modules) {
    if (module.image) module.image->initialise_variables(machine.memory);
  }
  state.textures = std::make_shared<Textures>();
  state.streams.clear();
  state.events.clear();
  state.arrays.clear();
  state.graphs.executables.clear();
  state.device_flags = 0;
  state.cache_preference = cudaFuncCachePreferNone;
  reset_limits(state);
}

void set_flags(Context& state, unsigned flags) {
  require((flags & ~cudaDeviceMask) == 0 && std::popcount(flags & cudaDeviceScheduleMask) <= 1);
  state.device_flags = flags;
}

// For a question whose answer never changes.
template <class T>
cudaError_t answer(T* result, T value,
                   Origin origin = {std::source_location::current(), __builtin_return_address(0)}) {
  return api_despite_fault([&](Context&) { out(result) = value; }, origin);
}

}  // namespace

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wish*/) {
  return answer(device, 0);
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return answer(version, context().registry.index.toolkit());
}

cudaError_t cudaDriverGetVersion(int* version) {
  return answer(version, context().registry.index.toolkit());
}

cudaError_t cudaSetDevice(int device) {
  return api_despite_fault([&](Context&) { require_device(device); });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return api([&](Context& state) {
    require_device(device);
    if ((flags & cudaInitDeviceFlagsAreValid) != 0) set_flags(state, device_flags);
  });
}

cudaError_t cudaSetValidDevices(int* devices, int count) {
  return api([&](Context&) {
    for (int i = 0; i < count; ++i) require_device(out(devices + i));
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return api([&](Context& state) { set_flags(state, flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return api([&](Context& state) { out(flags) = state.device_flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceSynchronize() {
  return api([](Context& state) {
    state.captures.allow_wait_for_all();
    state.synchronise_all();
  });
}

cudaError_t cudaDeviceReset() { return api_despite_fault(reset); }

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return api([&](Context& state) { out(preference) = state.cache_preference; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return api([&](Context& state) {
    require(preference >= cudaFuncCachePreferNone && preference <= cudaFuncCachePreferEqual);
    state.cache_preference = preference;
  });
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return answer(banks, cudaSharedMemBankSizeFourByte);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api([&](Context&) {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = kGreatestStreamPriority;
  });
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* width,
                                                 const cudaChannelFormatDesc* /*format*/,
                                                 int device) {
  return api([&](Context& state) {
    require_device(device);
    out(width) = device_properties(state.registry).maxTexture1DLinear;
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int capacity, int device) {
  return api([&](Context&) {
    require_device(device);
    require(capacity > 0);
    std::snprintf(&out(text), capacity, "%s", "0000:00:00.0");
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return api([&](Context&) {
    require_device(device);
    require_device(peer);
    out(can) = 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) {
  return api([](Context&) { throw Failure{cudaErrorInvalidDevice}; });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return api([&](Context&) {
    require_device(peer);
    throw Failure{cudaErrorPeerAccessNotEnabled};
  });
}

// These tune or measure a GPU, and change no result.
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*banks*/) {
  return api([](Context&) {});
}
cudaError_t cudaCtxResetPersistingL2Cache() {
  return api([](Context&) {});
}
cudaError_t cudaProfilerStart() {
  return api([](Context&) {});
}
cudaError_t cudaProfilerStop() {
  return api([](Context&) {});
}

// The names from before CUDA 4.
cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }
cudaError_t cudaThreadGetLimit(size_t* value, cudaLimit limit) {
  return cudaDeviceGetLimit(value, limit);
}
cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) {
  return cudaDeviceSetLimit(limit, value);
}
cudaError_t cudaThreadGetCacheConfig(cudaFuncCache* preference) {
  return cudaDeviceGetCacheConfig(preference);
}
cudaError_t cudaThreadSetCacheConfig(cudaFuncCache preference) {
  return cudaDeviceSetCacheConfig(preference);
}
}

}  // namespace stages::cpu
