#include "stages/runtime/cpu/cudart/capture.hpp"

namespace stages::cpu {

namespace {

constexpr const char* kNotDuringCapture =
    "A stream is being captured into a graph, and the capture cannot record this call. Make it "
    "before "
    "cudaStreamBeginCapture or after cudaStreamEndCapture.";

}  // namespace

void Capture::join(const Stream& stream, const NodeHandles& nodes) {
  has_blocking_stream |= stream.kind == Stream::Kind::Blocking;
  NodeHandles& tail = tails[stream.id];
  for (auto* const node : nodes) {
    if (!std::ranges::contains(tail, node)) tail.push_back(node);
  }
}

void Capture::require_valid() const {
  if (invalidated)
    fail(cudaErrorStreamCaptureInvalidated,
         "An earlier call failed during the capture. Correct that one.");
}

void Capture::forbid(cudaError_t error, std::string reason) {
  invalidated = true;
  throw Failure{error, std::move(reason)};
}

Capture& Captures::begin(const Stream& stream, cudaGraph_t graph, cudaStreamCaptureMode mode) {
  active_.push_back({.id = ++last_id_,
                     .graph = graph,
                     .mode = mode,
                     .thread = std::this_thread::get_id(),
                     .first_stream = stream.id});
  active_.back().join(stream, {});
  return active_.back();
}

Capture Captures::end(const Capture& capture) {
  Capture ended = capture;
  active_.remove_if([&](const Capture& one) { return one.id == ended.id; });
  return ended;
}

Capture* Captures::of(const Stream& stream) {
  const auto found = std::ranges::find_if(
      active_, [&](const Capture& one) { return one.tails.contains(stream.id); });
  return found == active_.end() ? nullptr : &*found;
}

Capture* Captures::with_id(unsigned long long id) {
  const auto found = std::ranges::find(active_, id, &Capture::id);
  return found == active_.end() ? nullptr : &*found;
}

Capture* Captures::blocking(const Stream& stream) {
  const auto found = std::ranges::find(active_, true, &Capture::has_blocking_stream);
  return stream.kind != Stream::Kind::Legacy || found == active_.end() ? nullptr : &*found;
}

void Captures::allow_use_of(const Stream& stream) {
  if (Capture* capture = blocking(stream)) {
    capture->forbid(
        cudaErrorStreamCaptureImplicit,
        "It uses the default stream while another stream is being captured into a graph. Pass the "
        "captured stream, and use the asynchronous form of a copy.");
  }
}

void Captures::allow_wait_for(const Stream& stream) {
  allow_use_of(stream);
  if (Capture* capture = of(stream))
    capture->forbid(cudaErrorStreamCaptureUnsupported, kNotDuringCapture);
  allow_unsafe_call();
}

void Captures::allow_wait_for_all() {
  for (Capture& capture : active_) capture.invalidated = true;
  if (!active_.empty()) throw Failure{cudaErrorStreamCaptureUnsupported, kNotDuringCapture};
}

void Captures::allow_unsafe_call() {
  if (active_.empty() || mode_of_thread() == cudaStreamCaptureModeRelaxed) return;
  for (Capture& capture : active_) {
    const bool minds = capture.thread == std::this_thread::get_id()
                           ? capture.mode != cudaStreamCaptureModeRelaxed
                           : capture.mode == cudaStreamCaptureModeGlobal &&
                                 mode_of_thread() == cudaStreamCaptureModeGlobal;
    if (minds) capture.forbid(cudaErrorStreamCaptureUnsupported, kNotDuringCapture);
  }
}

cudaStreamCaptureMode& Captures::mode_of_thread() {
  thread_local cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  return mode;
}

}  // namespace stages::cpu
