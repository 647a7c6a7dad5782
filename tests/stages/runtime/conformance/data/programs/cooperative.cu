// Cooperative launches: barriers for the whole grid, and the limit on its size.

#include <cooperative_groups.h>

#include "support.cuh"

namespace cg = cooperative_groups;

// In each round, every thread takes in a value that another block wrote in the round before.
__global__ void rotate(unsigned* now, unsigned* next, int rounds) {
  const cg::grid_group grid = cg::this_grid();
  const unsigned i = grid.thread_rank();
  for (int round = 0; round < rounds; ++round) {
    next[i] = scramble(now[(i + 77) % grid.size()]) + round;
    grid.sync();
    unsigned* const written = next;
    next = now;
    now = written;
  }
}

int main() {
  cudaDeviceProp device;
  CHECK(cudaGetDeviceProperties(&device, 0));
  int resident = 0, rounds = 6;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, rotate, 32, 0));
  const int most = resident * device.multiProcessorCount;
  std::printf("supported %d, at most %d blocks\n", device.cooperativeLaunch, most);

  Array<unsigned> now(32 * most, scramble), next(32 * most);
  unsigned *first = now, *second = next;
  void* arguments[] = {&first, &second, &rounds};
  REPORT(cudaLaunchCooperativeKernel(rotate, dim3(3, 2), dim3(10, 10), arguments));
  now.show("six blocks");
  rounds = 2;
  REPORT(cudaLaunchCooperativeKernel(rotate, most, 32, arguments));
  now.show("the largest grid");
  REPORT(cudaLaunchCooperativeKernel(rotate, most + 1, 32, arguments));
  REPORT(cudaLaunchCooperativeKernel(rotate, 5 * device.multiProcessorCount, 32, arguments, 48 << 10));

  // The same through an attribute, in a graph that runs twice.
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaLaunchAttribute cooperative{cudaLaunchAttributeCooperative};
  cooperative.val.cooperative = 1;
  CHECK(cudaStreamCreate(&stream));
  const cudaLaunchConfig_t configuration{9, 64, 0, stream, &cooperative, 1};
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaLaunchKernelEx(&configuration, rotate, first, second, 4));
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphLaunch(executable, stream));
  CHECK(cudaGraphLaunch(executable, stream));
  now.show("in a graph");
}
