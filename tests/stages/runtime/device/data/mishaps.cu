// Each argument makes something go wrong, or asks for what the CPU device lacks.

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

__global__ void store(int* to, int index) {
  to[index] = 7;  // line: store
}

__global__ void gather(int* out, bool for_real) {
  if (for_real) *out = tex2Dgather<int4>(1, 0, 0).x;  // line: gather
}

__global__ void greet() { printf("greetings\n"); }
__global__ void divide(int* out, int by) { *out /= by; }
__global__ void endless(volatile int* flag) {
  while (*flag == 0) continue;
}

int main(int, char** argv) {
  const auto asked = [&](const char* what) { return std::strcmp(argv[1], what) == 0; };
  int on_host[4];
  int* memory;
  cudaMalloc(&memory, 100 * sizeof(int));
  cudaMemset(memory, 0, 100 * sizeof(int));
  std::puts("started");
  std::fflush(stdout);

  if (asked("wild")) store<<<1, 1>>>(memory, 1 << 24);
  if (asked("padding")) store<<<2, 32>>>(memory, 100);
  if (asked("host_pointer")) store<<<1, 1>>>(on_host, 0);
  if (asked("dereference")) return *memory;
  if (asked("divide")) divide<<<1, 1>>>(memory, 0);
  if (asked("endless")) endless<<<4, 64>>>(memory);
  if (asked("unreached")) gather<<<1, 32>>>(memory, false);
  if (asked("gather")) gather<<<1, 32>>>(memory, true);
  if (asked("graph")) cudaGraphDebugDotPrint(nullptr, "graph.dot", 0);
  if (asked("driver")) cuInit(0);
  if (asked("forgetful")) {
    greet<<<1, 1>>>();
    return 0;
  }
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
