#include "stages/runtime/cpu/cudart/either_release.hpp"

namespace stages::cpu {

// Beginning and ending a capture, and asking about it.
namespace {

// Without a graph, the capture makes its own.
void begin_capture(Context& state, cudaStream_t stream, cudaGraph_t graph,
                   std::span<const cudaGraphNode_t> after, cudaStreamCaptureMode mode) {
  const Stream& order = state.stream(stream).order;
  require(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed);
  if (order.kind == Stream::Kind::Legacy)
    fail(cudaErrorStreamCaptureUnsupported,
         "The default stream cannot be captured. Create a stream with cudaStreamCreate.");
  if (state.captures.of(order) != nullptr)
    fail(cudaErrorIllegalState, "The stream is being captured already.");
  Capture& capture =
      state.captures.begin(order, graph != nullptr ? graph : state.graphs.add(), mode);
  capture.owns_graph = graph == nullptr;
  capture.join(order, {after.begin(), after.end()});
}

void require_joined(const Capture& capture, const RecordedGraph& graph) {
  const NodeHandles& last = capture.tails.at(capture.first_stream);
  for (const auto& [stream, tail] : capture.tails) {
    for (auto* const node : tail) {
      if (std::ranges::contains(last, node) || !graph.dependents_of(node).empty()) continue;
      fail(cudaErrorStreamCaptureUnjoined,
           "Another stream took part in the capture, and this one has not waited for its work. "
           "Record an event "
           "in that stream, and call cudaStreamWaitEvent for this one.");
    }
  }
}

cudaGraph_t end_capture(Context& state, cudaStream_t stream) {
  const Stream& order = state.stream(stream).order;
  Capture* const active = state.captures.of(order);
  if (active == nullptr) fail(cudaErrorIllegalState, "The stream is not being captured.");
  if (active->first_stream != order.id)
    active->forbid(cudaErrorStreamCaptureUnmatched,
                   "The capture began in another stream. End it there.");
  const Capture capture = state.captures.end(*active);
  try {
    if (capture.mode != cudaStreamCaptureModeRelaxed &&
        capture.thread != std::this_thread::get_id())
      fail(cudaErrorStreamCaptureWrongThread,
           "The capture began in another host thread. End it there.");
    capture.require_valid();
    require_joined(capture, state.graphs.at(capture.graph));
  } catch (const Failure&) {
    if (capture.owns_graph) state.graphs.remove(capture.graph);
    throw;
  }
  return capture.graph;
}

void describe_capture(Context& state, cudaStream_t stream, cudaStreamCaptureStatus* status,
                      unsigned long long* id, cudaGraph_t* graph, const cudaGraphNode_t** tail,
                      size_t* count) {
  const Stream& order = state.stream(stream).order;
  require(state.captures.blocking(order) == nullptr, cudaErrorStreamCaptureImplicit);
  Capture* const capture = state.captures.of(order);
  out(status) = capture == nullptr     ? cudaStreamCaptureStatusNone
                : capture->invalidated ? cudaStreamCaptureStatusInvalidated
                                       : cudaStreamCaptureStatusActive;
  if (*status != cudaStreamCaptureStatusActive) return;
  if (id != nullptr) *id = capture->id;
  if (graph != nullptr) *graph = capture->graph;
  if (tail != nullptr) *tail = capture->tails[order.id].data();
  if (count != nullptr) *count = capture->tails[order.id].size();
}

}  // namespace

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return api([&](Context& state) { begin_capture(state, stream, nullptr, {}, mode); });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t* after,
                                          const cudaGraphEdgeData* edges, size_t count,
                                          cudaStreamCaptureMode mode) {
  return api([&](Context& state) {
    state.graphs.at(graph);
    require_plain_edges(edges, count);
    begin_capture(state, stream, graph, nodes_at(after, count), mode);
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return api([&](Context& state) {
    out(graph) = nullptr;
    *graph = end_capture(state, stream);
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return api([&](Context& state) {
    describe_capture(state, stream, status, nullptr, nullptr, nullptr, nullptr);
  });
}

cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                        unsigned long long* id, cudaGraph_t* graph,
                                        const cudaGraphNode_t** tail, size_t* count) {
  return api(
      [&](Context& state) { describe_capture(state, stream, status, id, graph, tail, count); });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return api([&](Context&) { std::swap(out(mode), Captures::mode_of_thread()); });
}
}

#undef cudaStreamGetCaptureInfo

namespace either_release {

// CUDA 12's headers call the function above in its place.
IN_EITHER_RELEASE(cudaStreamGetCaptureInfo, cudaStream_t stream, cudaStreamCaptureStatus* status,
                  unsigned long long* id, cudaGraph_t* graph, const cudaGraphNode_t** tail,
                  const cudaGraphEdgeData** edges, size_t* count) {
  return api([&](Context& state) {
    if (!passes_edge_data())
      return describe_capture(state, stream, status, id, nullptr, nullptr, nullptr);
    describe_capture(state, stream, status, id, graph, tail, count);
    if (edges != nullptr) *edges = nullptr;
  });
}

IN_EITHER_RELEASE(cudaStreamUpdateCaptureDependencies, cudaStream_t stream, cudaGraphNode_t* nodes,
                  const cudaGraphEdgeData* edges, size_t later_count, unsigned later_flags) {
  return api([&](Context& state) {
    const size_t count = after_edge_data(edges, later_count);
    const unsigned flags = passes_edge_data() ? later_flags : static_cast<unsigned>(later_count);
    require_plain_edges(edges, count);
    const Stream& order = state.stream(stream).order;
    Capture* const capture = state.captures.of(order);
    require(capture != nullptr, cudaErrorIllegalState);
    const auto given = nodes_at(nodes, count);
    if (flags == cudaStreamSetCaptureDependencies) capture->tails[order.id].clear();
    capture->join(order, {given.begin(), given.end()});
  });
}

}  // namespace either_release

}  // namespace stages::cpu
