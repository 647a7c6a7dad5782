// Surface objects: every shape and size of element, and what happens beyond the edges.

#include "support.cuh"

template <class T>
cudaArray_t array_of(cudaExtent size, unsigned flags = cudaArraySurfaceLoadStore) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
  cudaArray_t array;
  CHECK(cudaMalloc3DArray(&array, &format, size, flags));
  return array;
}

cudaError_t create(cudaSurfaceObject_t* surface, cudaArray_t array) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  resource.res.array.array = array;
  return cudaCreateSurfaceObject(surface, &resource);
}

enum Shape { k1d, k2d, k3d, k1dLayered, k2dLayered };

template <class T, Shape shape, cudaSurfaceBoundaryMode mode>
__device__ void visit(cudaSurfaceObject_t surface, T* value, int x, int y, int z, bool writes) {
  x *= int(sizeof(T));
  if (writes) {
    if (shape == k1d) surf1Dwrite(*value, surface, x, mode);
    if (shape == k2d) surf2Dwrite(*value, surface, x, y, mode);
    if (shape == k3d) surf3Dwrite(*value, surface, x, y, z, mode);
    if (shape == k1dLayered) surf1DLayeredwrite(*value, surface, x, z, mode);
    if (shape == k2dLayered) surf2DLayeredwrite(*value, surface, x, y, z, mode);
  } else {
    if (shape == k1d) surf1Dread(value, surface, x, mode);
    if (shape == k2d) surf2Dread(value, surface, x, y, mode);
    if (shape == k3d) surf3Dread(value, surface, x, y, z, mode);
    if (shape == k1dLayered) surf1DLayeredread(value, surface, x, z, mode);
    if (shape == k2dLayered) surf2DLayeredread(value, surface, x, y, z, mode);
  }
}

// The threads start one element before the surface, in each direction that is not its layers.
template <class T, Shape shape, cudaSurfaceBoundaryMode mode>
__global__ void sweep(cudaSurfaceObject_t surface, T* values, int margin, bool writes) {
  const int i = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  visit<T, shape, mode>(surface, &values[i], int(threadIdx.x) - margin, int(threadIdx.y) - margin,
                        int(threadIdx.z) - (shape == k3d ? margin : 0), writes);
}

template <class T, Shape shape>
void try_surface(const char* label, cudaExtent size) {
  const bool layered = shape >= k1dLayered;
  cudaSurfaceObject_t surface;
  CHECK(create(&surface, array_of<T>(size, cudaArraySurfaceLoadStore | (layered ? cudaArrayLayered : 0))));
  const dim3 inside(size.width, size.height ? size.height : 1, size.depth ? size.depth : 1);
  const dim3 around(inside.x + 2, size.height ? inside.y + 2 : 1, inside.z + (shape == k3d ? 2 : 0));
  Array<unsigned> given(1024, scramble), read(1024);
  T* const in = reinterpret_cast<T*>(static_cast<unsigned*>(given));
  T* const out = reinterpret_cast<T*>(static_cast<unsigned*>(read));
  std::printf("%s:", label);
  sweep<T, shape, cudaBoundaryModeTrap><<<1, inside>>>(surface, in, 0, true);
  sweep<T, shape, cudaBoundaryModeClamp><<<1, around>>>(surface, out, 1, false);
  std::printf(" %08x", digest_of(read.fetch(), 1024));
  sweep<T, shape, cudaBoundaryModeZero><<<1, around>>>(surface, in, 1, true);
  sweep<T, shape, cudaBoundaryModeZero><<<1, around>>>(surface, out, 1, false);
  std::printf(" %08x", digest_of(read.fetch(), 1024));
  sweep<T, shape, cudaBoundaryModeClamp><<<1, 1>>>(surface, in, 3, true);
  sweep<T, shape, cudaBoundaryModeTrap><<<1, inside>>>(surface, out, 0, false);
  std::printf(" %08x\n", digest_of(read.fetch(), 1024));
  CHECK(cudaDestroySurfaceObject(surface));
}

int main() {
  try_surface<unsigned char, k1d>("bytes in 1D", {9, 0, 0});
  try_surface<short, k2d>("shorts in 2D", {5, 4, 0});
  try_surface<uchar4, k2d>("pixels in 2D", {5, 4, 0});
  try_surface<float, k3d>("floats in 3D", {4, 3, 2});
  try_surface<int2, k1dLayered>("pairs in layers of 1D", {5, 0, 3});
  try_surface<float4, k2dLayered>("vectors in layers of 2D", {3, 2, 2});

  // A copy sees what a surface wrote.
  const cudaArray_t array = array_of<unsigned>({4, 2, 0});
  cudaSurfaceObject_t surface;
  CHECK(create(&surface, array));
  Array<unsigned> given(8, scramble);
  sweep<unsigned, k2d, cudaBoundaryModeTrap><<<1, dim3(4, 2)>>>(surface, given, 0, true);
  unsigned copied[8];
  CHECK(cudaMemcpy2DFromArray(copied, 16, array, 0, 0, 16, 2, cudaMemcpyDeviceToHost));
  show("copied", copied, 8);
  cudaResourceDesc resource;
  CHECK(cudaGetSurfaceObjectResourceDesc(&resource, surface));
  std::printf("the same array: %d\n", resource.res.array.array == array);

  cudaSurfaceObject_t second;
  REPORT(create(&second, array_of<unsigned>({4, 2, 0}, 0)));
  resource.resType = cudaResourceTypeLinear;
  REPORT(cudaCreateSurfaceObject(&second, &resource));
  sweep<unsigned, k2d, cudaBoundaryModeTrap><<<1, 5>>>(surface, given, 0, false);
  REPORT(cudaDeviceSynchronize());
}
