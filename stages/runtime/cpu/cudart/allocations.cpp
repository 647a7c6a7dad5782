// Getting and freeing memory of every kind, and asking about it.

#include "stages/runtime/cpu/cudart/context.hpp"
#include "stages/runtime/cpu/cudart/segmentation_faults.hpp"

namespace stages::cpu {
namespace {

constexpr u64 kPitchAlignment = 512;

Allocation* allocate(Context& state, void** pointer, Memory kind, u64 bytes, unsigned flags = 0,
                     bool in_stream = false) {
  if (pointer == nullptr)
    fail(cudaErrorInvalidValue,
         "The first argument is null. Pass the address of the pointer, as in &data.");
  *pointer = nullptr;
  if (!in_stream) state.captures.allow_unsafe_call();
  if (bytes == 0) return nullptr;
  Allocation* allocation = state.machine.memory.allocate(kind, bytes);
  if (allocation == nullptr) {
    fail(cudaErrorMemoryAllocation, "It asks for {} bytes, and {} are free.{}", bytes,
         state.machine.memory.capacity() - state.machine.memory.used(),
         static_cast<s64>(bytes) < 0 ? " The size is a negative number; perhaps an int overflowed."
                                     : "");
  }
  allocation->flags = flags;
  handle_segmentation_faults();
  *pointer = pointer_to(allocation->address);
  return allocation;
}

void allocate_from_pool(Context& state, void** pointer, u64 bytes, cudaStream_t stream) {
  if (state.captures.of(state.stream(stream).order) != nullptr)
    refuse("allocating memory in a graph (cudaMallocAsync)");
  if (Allocation* allocation = allocate(state, pointer, Memory::Device, bytes, 0, true))
    allocation->from_pool = true;
}

void allocate_pitched(Context& state, void** pointer, size_t* pitch, cudaExtent extent) {
  require(extent.width <= state.machine.memory.capacity(), cudaErrorMemoryAllocation);
  out(pitch) = round_up(extent.width, kPitchAlignment);
  u64 bytes = 0;
  require(!__builtin_mul_overflow(*pitch, extent.height, &bytes) &&
              !__builtin_mul_overflow(bytes, extent.depth, &bytes),
          cudaErrorMemoryAllocation);
  allocate(state, pointer, Memory::Device, bytes);
}

const char* way_to_free(const Allocation& allocation) {
  if (!allocation.variable.empty()) return "It is a variable, which is never freed.";
  if (allocation.kind == Memory::Pinned) return "It is pinned host memory: use cudaFreeHost.";
  if (allocation.kind == Memory::Registered)
    return "It is registered host memory: use cudaHostUnregister.";
  if (allocation.kind == Memory::Heap) return "A kernel allocated it, so a kernel must free it.";
  return "It is device or managed memory: use cudaFree.";
}

const Allocation& allocation_to_free(const Context& state, const void* pointer,
                                     std::initializer_list<Memory> kinds) {
  const u64 address = address_of(pointer);
  const Allocation* const found = state.machine.memory.find(address);
  if (found != nullptr ? found->being_freed : state.machine.memory.find_freed(address) != nullptr)
    fail(cudaErrorInvalidValue, "The memory has been freed already. Remove one of the two calls.");
  if (found == nullptr) {
    fail(cudaErrorInvalidValue,
         "CUDA did not allocate this pointer. Memory from malloc or new needs free or "
         "delete, and an array that is a variable needs nothing.");
  }
  if (!found->variable.empty() || !std::ranges::contains(kinds, found->kind))
    fail(cudaErrorInvalidValue, "{}", way_to_free(*found));
  if (found->address != address) {
    fail(cudaErrorInvalidValue,
         "The pointer is at offset {} of {}. Free the pointer that the allocation gave.",
         static_cast<s64>(address - found->address), found->description());
  }
  return *found;
}

// It waits for all streams first.
void release(Context& state, const void* pointer, std::initializer_list<Memory> kinds) {
  state.captures.allow_unsafe_call();
  if (pointer == nullptr) return;
  state.synchronise_all();
  const Allocation& allocation = allocation_to_free(state, pointer, kinds);
  state.host_watch.forget(allocation);
  state.scheduler.release(allocation);
}

const Allocation& holder(const Context& state, const void* pointer, u64 bytes,
                         std::initializer_list<Memory> kinds) {
  const Allocation* allocation = state.machine.memory.find(address_of(pointer));
  require(allocation != nullptr && allocation->holds(address_of(pointer), bytes) &&
          std::ranges::contains(kinds, allocation->kind));
  return *allocation;
}

cudaPointerAttributes describe_pointer(const Context& state, const void* pointer) {
  void* const same = const_cast<void*>(pointer);
  const Allocation* allocation = state.machine.memory.find(address_of(pointer));
  if (allocation == nullptr || allocation->kind == Memory::Heap ||
      !allocation->holds(address_of(pointer), 1)) {
    return {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, same};
  }
  if (is_device_address(allocation->address)) return {cudaMemoryTypeDevice, 0, same, nullptr};
  const bool managed = allocation->kind == Memory::Managed;
  return {managed ? cudaMemoryTypeManaged : cudaMemoryTypeHost, 0, same, same};
}

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return api([&](Context& state) { allocate(state, pointer, Memory::Device, bytes); });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return api([&](Context& state) { allocate_pitched(state, pointer, pitch, {width, height, 1}); });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* result, cudaExtent extent) {
  return api([&](Context& state) {
    out(result) = {.xsize = extent.width, .ysize = extent.height};
    allocate_pitched(state, &result->ptr, &result->pitch, extent);
  });
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return api([&](Context& state) {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    allocate(state, pointer, Memory::Managed, bytes);
  });
}

cudaError_t cudaFree(void* pointer) {
  return api([&](Context& state) { release(state, pointer, {Memory::Device, Memory::Managed}); });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return api([&](Context& state) { allocate(state, pointer, Memory::Pinned, bytes); });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return api([&](Context& state) {
    require(flags < 2 * cudaHostAllocWriteCombined);
    allocate(state, pointer, Memory::Pinned, bytes, flags);
  });
}

cudaError_t cudaFreeHost(void* pointer) {
  return api([&](Context& state) { release(state, pointer, {Memory::Pinned}); });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return api([&](Context& state) {
    const Allocation* const known = state.machine.memory.find(address_of(pointer));
    require(pointer != nullptr && bytes > 0 && flags < 2 * cudaHostRegisterReadOnly &&
            !is_device_address(address_of(pointer)) &&
            (known == nullptr || known->kind == Memory::Registered));
    Allocation* allocation = state.machine.memory.adopt(pointer, bytes);
    require(allocation != nullptr, cudaErrorHostMemoryAlreadyRegistered);
    journal::add_unchecked("the host's use of memory that was pinned with cudaHostRegister");
    allocation->flags = flags;
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return api([&](Context& state) {
    require(pointer != nullptr);
    require(state.machine.memory.find(address_of(pointer)) != nullptr,
            cudaErrorHostMemoryNotRegistered);
    release(state, pointer, {Memory::Registered});
  });
}

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* pointer, unsigned flags) {
  return api([&](Context& state) {
    require(flags == 0);
    holder(state, pointer, 1, {Memory::Pinned, Memory::Registered});
    out(device_pointer) = pointer;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return api([&](Context& state) {
    out(flags) =
        holder(state, pointer, 1, {Memory::Pinned, Memory::Registered, Memory::Managed}).flags |
        cudaHostAllocMapped;
  });
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return api([&](Context& state) {
    if (free_bytes != nullptr)
      *free_bytes = state.machine.memory.capacity() - state.machine.memory.used();
    if (total_bytes != nullptr) *total_bytes = state.machine.memory.capacity();
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api_despite_fault(
      [&](Context& state) { out(attributes) = describe_pointer(state, pointer); });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return api([&](Context& state) { out(pointer) = pointer_to(state.variable(symbol).address); });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return api([&](Context& state) { out(bytes) = state.variable(symbol).bytes; });
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return api([&](Context& state) { allocate_from_pool(state, pointer, bytes, stream); });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return api([&](Context& state) {
    state.pools.at(pool);
    allocate_from_pool(state, pointer, bytes, stream);
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return api([&](Context& state) {
    state.stream(stream);
    if (pointer == nullptr) return;
    const_cast<Allocation&>(allocation_to_free(state, pointer, {Memory::Device})).being_freed =
        true;
    state.submit(stream, Free{address_of(pointer)});
  });
}
}

}  // namespace stages::cpu
