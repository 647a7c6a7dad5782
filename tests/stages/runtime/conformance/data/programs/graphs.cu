// Graphs: capture with forks and joins, explicit nodes, and updates.

#include <utility>

#include "support.cuh"

__global__ void step(int* data, int factor, int term) {
  data[threadIdx.x] = data[threadIdx.x] * factor + term + threadIdx.x;
}
__global__ void add(int* to, const int* from) { to[threadIdx.x] += from[threadIdx.x]; }

void count_call(void* counter) { ++*static_cast<int*>(counter); }

// CUDA 13 gave these functions one more parameter.
#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#else
#define NO_EDGE_DATA
#endif

void describe(const char* label, cudaGraph_t graph) {
  cudaGraphNode_t nodes[16];
  size_t count = 16, roots = 0, edges = 0;
  CHECK(cudaGraphGetNodes(graph, nodes, &count));
  CHECK(cudaGraphGetRootNodes(graph, nullptr, &roots));
  CHECK(cudaGraphGetEdges(graph, nullptr, nullptr, NO_EDGE_DATA & edges));
  std::printf("%s: %zu roots, %zu edges; type, before, after:", label, roots, edges);
  for (size_t i = 0; i < count; ++i) {
    cudaGraphNodeType type;
    size_t before = 0, after = 0;
    CHECK(cudaGraphNodeGetType(nodes[i], &type));
    CHECK(cudaGraphNodeGetDependencies(nodes[i], nullptr, NO_EDGE_DATA & before));
    CHECK(cudaGraphNodeGetDependentNodes(nodes[i], nullptr, NO_EDGE_DATA & after));
    std::printf(" (%d %zu %zu)", type, before, after);
  }
  std::printf("\n");
}

void launch(cudaGraphExec_t executable, cudaStream_t stream = nullptr) {
  CHECK(cudaGraphLaunch(executable, stream));
  CHECK(cudaStreamSynchronize(stream));
}

void fork_and_join() {
  cudaStream_t main, side;
  cudaEvent_t fork, join;
  CHECK(cudaStreamCreate(&main));
  CHECK(cudaStreamCreate(&side));
  CHECK(cudaEventCreate(&fork));
  CHECK(cudaEventCreate(&join));
  Array<int> left(4), right(4);
  int* pinned;
  CHECK(cudaMallocHost(&pinned, 16));
  int pageable[4] = {1, 2, 3, 4}, calls = 0;

  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(main, cudaStreamCaptureModeGlobal));
  CHECK(cudaMemcpyAsync(left, pageable, 16, cudaMemcpyHostToDevice, main));
  CHECK(cudaEventRecord(fork, main));
  CHECK(cudaStreamWaitEvent(side, fork));
  step<<<1, 4, 0, main>>>(left, 2, 1);
  CHECK(cudaMemsetAsync(right, 1, 8, side));
  step<<<1, 4, 0, side>>>(right, 1, 100);
  CHECK(cudaEventRecord(join, side));
  CHECK(cudaStreamWaitEvent(main, join));
  add<<<1, 4, 0, main>>>(left, right);
  CHECK(cudaMemcpyAsync(pinned, left, 16, cudaMemcpyDeviceToHost, main));
  CHECK(cudaLaunchHostFunc(main, count_call, &calls));
  CHECK(cudaStreamEndCapture(main, &graph));
  describe("captured", graph);
  left.show("capturing runs nothing");

  cudaGraphExec_t executable;
  CHECK(cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaGraphUpload(executable, side));
  for (int round = 0; round < 3; ++round) {
    pageable[0] = 1000 * round;
    launch(executable, round == 1 ? nullptr : side);
    show("launched", pinned, 4);
  }
  std::printf("host calls: %d\n", calls);
  CHECK(cudaGraphExecDestroy(executable));
}

__device__ int symbol[4];

void explicit_nodes() {
  Array<int> data(8);
  int* pointer = data;
  int factor = 3, term = 5, calls = 0, back[4] = {};
  void* arguments[] = {&pointer, &factor, &term};
  cudaKernelNodeParams kernel{reinterpret_cast<void*>(step), dim3(1), dim3(8), 0, arguments};
  cudaMemsetParams fill{pointer, 16, 0x10002, 4, 3, 2};
  cudaHostNodeParams host{count_call, &calls};

  cudaGraph_t graph, child, clone;
  cudaGraphNode_t set, run, empty, inner, nested, to_symbol, from_symbol, call, cloned;
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphCreate(&child, 0));
  CHECK(cudaGraphAddKernelNode(&run, graph, nullptr, 0, &kernel));
  CHECK(cudaGraphAddMemsetNode(&set, graph, nullptr, 0, &fill));
  CHECK(cudaGraphAddDependencies(graph, &set, &run, NO_EDGE_DATA 1));
  CHECK(cudaGraphAddEmptyNode(&empty, graph, &run, 1));
  factor = 1;
  CHECK(cudaGraphAddKernelNode(&inner, child, nullptr, 0, &kernel));
  CHECK(cudaGraphAddChildGraphNode(&nested, graph, &empty, 1, child));
  CHECK(cudaGraphAddMemcpyNodeToSymbol(&to_symbol, graph, &nested, 1, symbol, pointer, 16, 0,
                                       cudaMemcpyDeviceToDevice));
  CHECK(cudaGraphAddMemcpyNodeFromSymbol(&from_symbol, graph, &to_symbol, 1, back, symbol, 12, 4,
                                         cudaMemcpyDeviceToHost));
  CHECK(cudaGraphAddHostNode(&call, graph, &nested, 1, &host));
  describe("explicit", graph);

  cudaGraphExec_t executable;
  CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  launch(executable);
  data.show("explicit");
  show("through a symbol", back, 4);

  cudaKernelNodeParams read;
  CHECK(cudaGraphKernelNodeGetParams(run, &read));
  std::printf("read back: %d %u %d\n", read.func == kernel.func, read.blockDim.x,
              *static_cast<int*>(read.kernelParams[1]));
  factor = 10;
  CHECK(cudaGraphKernelNodeSetParams(run, &kernel));
  launch(executable);
  data.show("the executable keeps its own copy");
  fill.value = 7;
  CHECK(cudaGraphExecKernelNodeSetParams(executable, run, &kernel));
  CHECK(cudaGraphExecMemsetNodeSetParams(executable, set, &fill));
  launch(executable);
  data.show("with new parameters");
  CHECK(cudaGraphNodeSetEnabled(executable, run, 0));
  launch(executable);
  data.show("with a node turned off");

  CHECK(cudaGraphClone(&clone, graph));
  CHECK(cudaGraphNodeFindInClone(&cloned, call, clone));
  CHECK(cudaGraphDestroyNode(cloned));
  describe("clone", clone);
  CHECK(cudaGraphRemoveDependencies(graph, &set, &run, NO_EDGE_DATA 1));
  describe("without an edge", graph);
  std::printf("host calls: %d\n", calls);
}

void updates() {
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  Array<int> data(4), other(4, [](size_t) { return 1000; });
  CHECK(cudaDeviceSynchronize());
  const auto capture = [&](auto record) {
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    step<<<1, 4, 0, stream>>>(data, 1, 1);
    record();
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
  };
  cudaGraphExec_t executable;
  CHECK(cudaGraphInstantiate(&executable, capture([&] { step<<<1, 4, 0, stream>>>(data, 2, 0); })));
  const auto update = [&](const char* label, auto record) {
    cudaGraphExecUpdateResultInfo info;
    const cudaError_t error = cudaGraphExecUpdate(executable, capture(record), &info);
    std::printf("%s: %s, result %d\n", label, cudaGetErrorName(error), info.result);
    cudaGetLastError();
    launch(executable, stream);
    data.show(label);
  };
  update("other arguments", [&] { step<<<1, 2, 0, stream>>>(data, 3, 7); });
  update("another kernel", [&] { add<<<1, 4, 0, stream>>>(data, other); });
  update("fewer nodes", [] {});
  update("another type", [&] { cudaMemsetAsync(data, 0, 4, stream); });

  // An external event is a node, and so it can be timed.
  cudaEvent_t start, stop;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));
  const cudaGraph_t timed = capture([&] {
    CHECK(cudaEventRecordWithFlags(start, stream, cudaEventRecordExternal));
    step<<<1, 4, 0, stream>>>(data, 1, 1);
    CHECK(cudaEventRecordWithFlags(stop, stream, cudaEventRecordExternal));
  });
  describe("with events", timed);
  CHECK(cudaGraphInstantiate(&executable, timed));
  CHECK(cudaGraphLaunch(executable, stream));
  CHECK(cudaEventSynchronize(stop));
  float milliseconds = -1;
  CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
  std::printf("timed: %d\n", milliseconds >= 0);
  data.show("timed");
}

int main() {
  fork_and_join();
  explicit_nodes();
  updates();
}
