// What may not be done during a capture, and with the nodes of a graph.

#include <thread>

#include "support.cuh"

#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#else
#define NO_EDGE_DATA
#endif

__global__ void nothing() {}

cudaStream_t stream, other;
cudaEvent_t event, old_event;
cudaGraph_t graph;
cudaGraphExec_t executable;
void *device, *spare, *pinned;
char host[16];

cudaError_t launch(cudaStream_t into, int threads = 1) {
  nothing<<<1, threads, 0, into>>>();
  return cudaGetLastError();
}

// Prints the call's error, the state of the capture, a later launch's error, and that of the end.
template <class Call>
void during(const char* text, unsigned flags, cudaStreamCaptureMode mode, Call call) {
  CHECK(cudaStreamCreateWithFlags(&stream, flags));
  CHECK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  CHECK(cudaEventCreate(&event));
  CHECK(cudaMalloc(&spare, 16));
  CHECK(cudaStreamBeginCapture(stream, mode));
  CHECK(launch(stream));
  CHECK(cudaEventRecord(event, stream));
  std::printf("%s (flags %u, mode %d): %s", text, flags, mode, cudaGetErrorName(call()));
  cudaGetLastError();
  cudaStreamCaptureStatus status;
  CHECK(cudaStreamIsCapturing(stream, &status));
  std::printf(", status %d, %s", status, cudaGetErrorName(launch(stream)));
  std::printf(", %s", cudaGetErrorName(cudaStreamEndCapture(stream, &graph)));
  cudaGetLastError();
  CHECK(cudaStreamIsCapturing(stream, &status));
  std::printf(", status %d\n", status);
  if (status != cudaStreamCaptureStatusNone) cudaStreamEndCapture(stream, &graph);
  cudaGetLastError();
}

#define DURING(...)                                                                     \
  during(#__VA_ARGS__, 0, cudaStreamCaptureModeGlobal, [] { return (__VA_ARGS__); });   \
  during(#__VA_ARGS__, 1, cudaStreamCaptureModeGlobal, [] { return (__VA_ARGS__); });   \
  during(#__VA_ARGS__, 1, cudaStreamCaptureModeRelaxed, [] { return (__VA_ARGS__); })

cudaError_t allocate_in_another_thread() {
  cudaError_t error;
  std::thread([&] { error = cudaMalloc(&spare, 16); }).join();
  return error;
}

cudaError_t allocate_while_relaxed() {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
  const cudaError_t error = cudaMalloc(&spare, 16);
  cudaThreadExchangeStreamCaptureMode(&mode);
  return error;
}

cudaError_t merge_two_captures() {
  cudaStreamBeginCapture(other, cudaStreamCaptureModeRelaxed);
  const cudaError_t error = cudaStreamWaitEvent(other, event);
  std::printf("[%s] ", cudaGetErrorName(cudaStreamEndCapture(other, &graph)));
  return error;
}

void captures() {
  static cudaStreamCaptureStatus status;
  static float milliseconds;
  DURING(cudaStreamSynchronize(stream));
  DURING(cudaStreamQuery(stream));
  DURING(cudaStreamSynchronize(other));
  DURING(cudaStreamQuery(other));
  DURING(cudaStreamSynchronize(nullptr));
  DURING(cudaDeviceSynchronize());
  DURING(cudaEventSynchronize(event));
  DURING(cudaEventQuery(event));
  DURING(cudaEventSynchronize(old_event));
  DURING(cudaEventQuery(old_event));
  DURING(cudaEventElapsedTime(&milliseconds, old_event, event));
  DURING(cudaMalloc(&spare, 16));
  DURING(cudaMallocHost(&spare, 16));
  DURING(cudaMallocManaged(&spare, 16));
  DURING(cudaFree(spare));
  DURING(cudaFree(nullptr));
  DURING(allocate_in_another_thread());
  DURING(allocate_while_relaxed());
  DURING(cudaMemcpy(host, device, 16, cudaMemcpyDeviceToHost));
  DURING(cudaMemset(device, 0, 16));
  DURING(cudaMemcpyAsync(host, device, 16, cudaMemcpyDeviceToHost, stream));
  DURING(cudaMemcpyAsync(host, device, 16, cudaMemcpyDeviceToHost, other));
  DURING(cudaMemcpyAsync(host, nullptr, 16, cudaMemcpyDeviceToHost, stream));
  DURING(launch(nullptr));
  DURING(launch(other));
  DURING(launch(stream, 2000) == cudaSuccess ? cudaSuccess : cudaErrorInvalidValue);
  DURING(cudaStreamIsCapturing(nullptr, &status));
  DURING(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  DURING(cudaStreamWaitEvent(stream, old_event));
  DURING(cudaStreamWaitEvent(nullptr, event));
  DURING(cudaStreamWaitEvent(other, event));
  DURING(cudaStreamWaitEvent(other, event), launch(other));
  DURING(cudaStreamWaitEvent(other, event), cudaStreamEndCapture(other, &graph));
  DURING(merge_two_captures());
  DURING(cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
  DURING(cudaGraphLaunch(executable, stream));
  during("allocate_in_another_thread()", 1, cudaStreamCaptureModeThreadLocal,
         allocate_in_another_thread);

  REPORT(cudaEventQuery(event));
  REPORT(cudaEventSynchronize(event));
  REPORT(cudaStreamWaitEvent(stream, event));
  REPORT(cudaStreamEndCapture(stream, &graph));
  REPORT(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  REPORT(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  std::thread([] { REPORT(cudaStreamEndCapture(stream, &graph)); }).join();
  REPORT(cudaStreamEndCapture(stream, &graph));
}

void nodes() {
  cudaGraph_t second;
  cudaGraphNode_t a, b, foreign, node;
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphCreate(&second, 0));
  CHECK(cudaGraphAddEmptyNode(&a, graph, nullptr, 0));
  CHECK(cudaGraphAddEmptyNode(&b, graph, &a, 1));
  CHECK(cudaGraphAddEmptyNode(&foreign, second, nullptr, 0));
  const cudaGraphNode_t twice[] = {a, a};
  cudaKernelNodeParams kernel{reinterpret_cast<void*>(nothing), dim3(1), dim3(1)};
  cudaMemsetParams fill{device, 0, 0, 3, 1, 1};
  REPORT(cudaGraphCreate(&second, 1));
  REPORT(cudaGraphLaunch(nullptr, nullptr));
  REPORT(cudaGraphInstantiate(&executable, nullptr));
  REPORT(cudaGraphAddEmptyNode(&node, graph, &foreign, 1));
  REPORT(cudaGraphAddEmptyNode(&node, graph, twice, 2));
  REPORT(cudaGraphAddEmptyNode(&node, graph, nullptr, 1));
  REPORT(cudaGraphAddDependencies(graph, &a, &b, NO_EDGE_DATA 1));
  REPORT(cudaGraphAddDependencies(graph, &a, &a, NO_EDGE_DATA 1));
  REPORT(cudaGraphRemoveDependencies(graph, &b, &a, NO_EDGE_DATA 1));
  REPORT(cudaGraphKernelNodeSetParams(a, &kernel));
  REPORT(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
  REPORT(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, pinned, device, 1 << 24, cudaMemcpyDefault));
  REPORT(cudaGraphInstantiate(&executable, graph));
  REPORT(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  REPORT(cudaGraphExecKernelNodeSetParams(executable, node, &kernel));
  REPORT(cudaGraphNodeSetEnabled(executable, a, 0));
  REPORT(cudaGraphAddDependencies(graph, &b, &a, NO_EDGE_DATA 1));
  REPORT(cudaGraphInstantiate(&executable, graph));
}

int main() {
  CHECK(cudaMalloc(&device, 16));
  CHECK(cudaMallocHost(&pinned, 16));
  CHECK(cudaEventCreate(&old_event));
  CHECK(cudaEventRecord(old_event));
  CHECK(launch(nullptr));
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphInstantiate(&executable, graph));
  captures();
  nodes();
}
