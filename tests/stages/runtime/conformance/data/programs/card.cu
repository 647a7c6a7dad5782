// What an H100 SXM says about itself, as far as the CPU device has the same features.

#include "support.cuh"

#define SHOW(name)                                               \
  CHECK(cudaDeviceGetAttribute(&value, cudaDevAttr##name, 0));   \
  std::printf(#name " %d\n", value)

int main() {
  int value = 0;
  SHOW(MultiProcessorCount);
  SHOW(ComputeCapabilityMajor);
  SHOW(ComputeCapabilityMinor);
  SHOW(ClockRate);
  SHOW(MemoryClockRate);
  SHOW(GlobalMemoryBusWidth);
  SHOW(L2CacheSize);
  SHOW(SingleToDoublePrecisionPerfRatio);
  SHOW(MaxThreadsPerMultiProcessor);
  SHOW(MaxBlocksPerMultiprocessor);
  SHOW(MaxSharedMemoryPerMultiprocessor);
  SHOW(MaxSharedMemoryPerBlockOptin);
  SHOW(ReservedSharedMemoryPerBlock);
  SHOW(MaxRegistersPerMultiprocessor);
  SHOW(CooperativeLaunch);
  SHOW(MaxSurface1DWidth);
  SHOW(MaxSurface2DWidth);
  SHOW(MaxSurface2DHeight);
  SHOW(MaxSurface3DDepth);
  SHOW(MaxSurface1DLayeredWidth);
  SHOW(MaxSurface2DLayeredLayers);
}
