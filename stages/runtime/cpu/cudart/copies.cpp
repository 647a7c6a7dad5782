// The many forms of cudaMemcpy and cudaMemset.

#include "stages/runtime/cpu/cudart/transfer.hpp"

namespace stages::cpu {
namespace {

Corner at(const void* pointer) { return {address_of(pointer)}; }

Corner in_rows(const void* pointer, size_t pitch, cudaExtent extent) {
  if (pitch == 0 && extent.height == 1) return at(pointer);
  return corner_in({const_cast<void*>(pointer), pitch}, {}, extent);
}

// The direction of a copy whose target, or whose source, is always on the device.
cudaMemcpyKind to_device(cudaMemcpyKind kind) {
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost,
          cudaErrorInvalidMemcpyDirection);
  return kind;
}

cudaMemcpyKind from_device(cudaMemcpyKind kind) {
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice,
          cudaErrorInvalidMemcpyDirection);
  return kind;
}

Body linear(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, Ordering ordering) {
  return [=](Context& state) { copy(state, at(to), at(from), {bytes, 1, 1}, kind, ordering); };
}

Body between_peers(void* to, int to_peer, const void* from, int from_peer, size_t bytes,
                   Ordering ordering) {
  return [=](Context& state) {
    require_device(to_peer);
    require_device(from_peer);
    copy(state, at(to), at(from), {bytes, 1, 1}, cudaMemcpyDeviceToDevice, ordering);
  };
}

Body rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, cudaExtent extent,
          cudaMemcpyKind kind, Ordering ordering) {
  return [=](Context& state) {
    copy(state, in_rows(to, to_pitch, extent), in_rows(from, from_pitch, extent), extent, kind,
         ordering);
  };
}

Body to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset,
               cudaMemcpyKind kind, Ordering ordering) {
  return [=](Context& state) {
    copy(state, in_symbol(state, symbol, offset, bytes), at(from), {bytes, 1, 1}, to_device(kind),
         ordering);
  };
}

Body from_symbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                 Ordering ordering) {
  return [=](Context& state) {
    copy(state, at(to), in_symbol(state, symbol, offset, bytes), {bytes, 1, 1}, from_device(kind),
         ordering);
  };
}

Body rows_to_array(cudaArray_t array, cudaPos position, const void* from, size_t pitch,
                   cudaExtent extent, cudaMemcpyKind kind, Ordering ordering) {
  return [=](Context& state) {
    copy(state, corner_in(state.arrays.at(array), position, extent), in_rows(from, pitch, extent),
         extent, to_device(kind), ordering);
  };
}

Body rows_from_array(void* to, size_t pitch, cudaArray_const_t array, cudaPos position,
                     cudaExtent extent, cudaMemcpyKind kind, Ordering ordering) {
  return [=](Context& state) {
    copy(state, in_rows(to, pitch, extent), corner_in(state.arrays.at(array), position, extent),
         extent, from_device(kind), ordering);
  };
}

// The old calls count bytes from a position and run on from row to row.
Corner in_array(Context& state, cudaArray_const_t array, size_t x, size_t y) {
  return corner_in(state.arrays.at(array), {x, y, 0}, {0, 1, 1});
}

Body to_array(cudaArray_t array, size_t x, size_t y, const void* from, size_t bytes,
              cudaMemcpyKind kind, Ordering ordering) {
  return [=](Context& state) {
    copy(state, in_array(state, array, x, y), at(from), {bytes, 1, 1}, to_device(kind), ordering);
  };
}

Body from_array(void* to, cudaArray_const_t array, size_t x, size_t y, size_t bytes,
                cudaMemcpyKind kind, Ordering ordering) {
  return [=](Context& state) {
    copy(state, at(to), in_array(state, array, x, y), {bytes, 1, 1}, from_device(kind), ordering);
  };
}

void copy_box(Context& state, const cudaMemcpy3DParms& box, Ordering ordering) {
  const Copy sides = sides_of(state, box);
  copy(state, sides.to, sides.from, sides.size, box.kind, ordering);
}

void copy_box(Context& state, const cudaMemcpy3DPeerParms& box, Ordering ordering) {
  require_device(box.srcDevice);
  require_device(box.dstDevice);
  copy_box(state,
           cudaMemcpy3DParms{box.srcArray, box.srcPos, box.srcPtr, box.dstArray, box.dstPos,
                             box.dstPtr, box.extent, cudaMemcpyDeviceToDevice},
           ordering);
}

Body set(cudaPitchedPtr memory, int value, cudaExtent extent, Ordering ordering) {
  return [=](Context& state) {
    require(extent.height <= 1 || extent.width <= memory.pitch);
    require(extent.depth <= 1 || extent.height <= memory.ysize);
    const Corner corner{address_of(memory.ptr), memory.pitch, memory.pitch * memory.ysize};
    fill(state, corner, value, extent, ordering);
  };
}

}  // namespace

extern "C" {

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return api(linear(to, from, bytes, kind, kBlocking));
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return api(linear(to, from, bytes, kind, stream));
}

cudaError_t cudaMemcpyPeer(void* to, int to_peer, const void* from, int from_peer, size_t bytes) {
  return api(between_peers(to, to_peer, from, from_peer, bytes, kBlocking));
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_peer, const void* from, int from_peer,
                                size_t bytes, cudaStream_t stream) {
  return api(between_peers(to, to_peer, from, from_peer, bytes, stream));
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  return api(rows(to, to_pitch, from, from_pitch, {width, height, 1}, kind, kBlocking));
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return api(rows(to, to_pitch, from, from_pitch, {width, height, 1}, kind, stream));
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* box) {
  return api([&](Context& state) { copy_box(state, out(box), kBlocking); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* box, cudaStream_t stream) {
  return api([&](Context& state) { copy_box(state, out(box), stream); });
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* box) {
  return api([&](Context& state) { copy_box(state, out(box), kBlocking); });
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* box, cudaStream_t stream) {
  return api([&](Context& state) { copy_box(state, out(box), stream); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return api(to_symbol(symbol, from, bytes, offset, kind, kBlocking));
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return api(to_symbol(symbol, from, bytes, offset, kind, stream));
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return api(from_symbol(to, symbol, bytes, offset, kind, kBlocking));
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return api(from_symbol(to, symbol, bytes, offset, kind, stream));
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t array, size_t x, size_t y, const void* from,
                                size_t pitch, size_t width, size_t height, cudaMemcpyKind kind) {
  return api(rows_to_array(array, {x, y, 0}, from, pitch, {width, height, 1}, kind, kBlocking));
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t array, size_t x, size_t y, const void* from,
                                     size_t pitch, size_t width, size_t height, cudaMemcpyKind kind,
                                     cudaStream_t stream) {
  return api(rows_to_array(array, {x, y, 0}, from, pitch, {width, height, 1}, kind, stream));
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t array, size_t x,
                                  size_t y, size_t width, size_t height, cudaMemcpyKind kind) {
  return api(rows_from_array(to, pitch, array, {x, y, 0}, {width, height, 1}, kind, kBlocking));
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t array, size_t x,
                                       size_t y, size_t width, size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  return api(rows_from_array(to, pitch, array, {x, y, 0}, {width, height, 1}, kind, stream));
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y,
                                     cudaArray_const_t from, size_t from_x, size_t from_y,
                                     size_t width, size_t height, cudaMemcpyKind kind) {
  return api([&](Context& state) {
    const cudaExtent extent{width, height, 1};
    copy(state, corner_in(state.arrays.at(to), {to_x, to_y, 0}, extent),
         corner_in(state.arrays.at(from), {from_x, from_y, 0}, extent), extent,
         to_device(from_device(kind)), kBlocking);
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t array, size_t x, size_t y, const void* from, size_t bytes,
                              cudaMemcpyKind kind) {
  return api(to_array(array, x, y, from, bytes, kind, kBlocking));
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t array, size_t x, size_t y, const void* from,
                                   size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return api(to_array(array, x, y, from, bytes, kind, stream));
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t array, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return api(from_array(to, array, x, y, bytes, kind, kBlocking));
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t array, size_t x, size_t y,
                                     size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return api(from_array(to, array, x, y, bytes, kind, stream));
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                   size_t from_x, size_t from_y, size_t bytes,
                                   cudaMemcpyKind kind) {
  return api([&](Context& state) {
    copy(state, in_array(state, to, to_x, to_y), in_array(state, from, from_x, from_y),
         {bytes, 1, 1}, to_device(from_device(kind)), kBlocking);
  });
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return api(set({to}, value, {bytes, 1, 1}, kBlocking));
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return api(set({to}, value, {bytes, 1, 1}, stream));
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return api(set({to, pitch}, value, {width, height, 1}, kBlocking));
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return api(set({to, pitch}, value, {width, height, 1}, stream));
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return api(set(to, value, extent, kBlocking));
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent,
                              cudaStream_t stream) {
  return api(set(to, value, extent, stream));
}
}

}  // namespace stages::cpu
