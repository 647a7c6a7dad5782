// Dynamic parallelism: kernels that launch kernels.

#include "support.cuh"

__global__ void append(int* log, int digit) { *log = *log * 10 + digit; }
__global__ void say(int number) { printf("child %d\n", number); }

__global__ void with_tail(int* log, int digit) {
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(log, digit + 1);
  append<<<1, 1>>>(log, digit);
}

// A tail launch waits for all other children, and a stream waits for a child's own children.
__global__ void order(int* log) {
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(log, 5);
  with_tail<<<1, 1, 0, cudaStreamTailLaunch>>>(log, 6);
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(log, 8);
  append<<<1, 1>>>(log, 1);
  with_tail<<<1, 1>>>(log, 2);
  append<<<1, 1>>>(log, 4);
}

struct Range {
  char tag;
  double scale;
  int first;
};

__global__ void fill(int* out, Range range) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = range.first + blockIdx.y * blockDim.x + threadIdx.x;
  __syncthreads();
  out[staged[threadIdx.x]] = staged[blockDim.x - 1 - threadIdx.x] * range.scale + range.tag;
}

__global__ void total(int* out, int count) {
  for (int i = 0; i < count; ++i) out[count] += out[i];
}

__global__ void fan_out(int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  fill<<<dim3(1, 2), 4, 16, cudaStreamFireAndForget>>>(out, {char(i), 2.5, 8 * i});
  if (i == 0) total<<<1, 1, 0, cudaStreamTailLaunch>>>(out, 48);
}

__global__ void tree(int* counts, int depth) {
  atomicAdd(&counts[depth], 1);
  if (depth < 5) tree<<<1, 2>>>(counts, depth + 1);
}

__global__ void chain(int* count) {
  if (++*count < 100) chain<<<1, 1, 0, cudaStreamTailLaunch>>>(count);
}

__global__ void streams(int* out) {
  cudaStream_t first, second;
  cudaEvent_t done;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&done, cudaEventDisableTiming);
  append<<<1, 1, 0, first>>>(out, 1);
  cudaEventRecord(done, first);
  cudaStreamWaitEvent(second, done, 0);
  append<<<1, 1, 0, second>>>(out, 2);
  cudaMemcpyAsync(out + 1, out, sizeof(int), cudaMemcpyDeviceToDevice, second);
  cudaEventDestroy(done);
  cudaStreamDestroy(first);
  cudaStreamDestroy(second);
}

__global__ void mistakes(int* out) {
  append<<<1, 2000>>>(out, 1);
  out[1] = cudaPeekAtLastError();
  out[2] = cudaGetLastError();
  out[3] = cudaGetLastError();
  append<<<0, 1>>>(out, 1);
  out[4] = cudaGetLastError();
  append<<<1, 1, 1 << 20>>>(out, 1);
  out[5] = cudaGetLastError();
  cudaStream_t stream;
  cudaEvent_t event;
  out[6] = cudaStreamCreateWithFlags(&stream, cudaStreamDefault);
  out[7] = cudaEventCreateWithFlags(&event, 0);
  cudaGetDeviceCount(&out[8]);
  cudaDeviceGetAttribute(&out[9], cudaDevAttrWarpSize, 0);
  int* memory = nullptr;
  out[10] = cudaMalloc(&memory, 16);
  out[11] = cudaFree(memory);
  printf("%s: %s\n", cudaGetErrorName(cudaErrorInvalidValue), cudaGetErrorString(cudaSuccess));
}

__global__ void speak() {
  printf("parent\n");
  for (int i = 0; i < 3; ++i) say<<<1, 1>>>(i);
}

int main() {
  run("order", order, 1, 1, 1);
  run("fire and forget", fan_out, 2, 3, 49);
  Array<int> counts(6);
  tree<<<1, 1>>>(counts, 0);
  counts.show("tree");
  run("a chain of tails", chain, 1, 1, 1);
  run("streams", streams, 1, 1, 4);
  run("mistakes", mistakes, 1, 1, 12);
  speak<<<1, 1>>>();
  CHECK(cudaDeviceSynchronize());
}
