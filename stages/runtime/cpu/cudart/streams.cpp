// Streams, events and host callbacks.

#include "stages/runtime/cpu/cudart/context.hpp"
#include "stages/runtime/cpu/cudart/properties.hpp"

namespace stages::cpu {
namespace {

bool is_done(const Ticket& command) { return command->done; }

// A host that has been told that the commands are done may rely on it.
void query(Context& state, const Tickets& commands) {
  const bool done = std::ranges::all_of(commands, is_done);
  if (!done) state.scheduler.start_without_delay();
  require(done, cudaErrorNotReady);
  state.synchronise(commands);
}

// The capture in which the event was last recorded, or null if it was recorded in earnest.
Capture* capture_of(Context& state, const Event& event) {
  if (event.capture == 0) return nullptr;
  Capture* const capture = state.captures.with_id(event.capture);
  if (capture == nullptr)
    fail(cudaErrorInvalidValue,
         "The event was last recorded during a capture, which has ended. Record it again.");
  return capture;
}

constexpr const char* kCapturedEvent =
    "The event was recorded during a capture, so it only marks a place in the graph. Record it "
    "around cudaGraphLaunch, or with the flag cudaEventRecordExternal.";

// What the host waits for, or asks about.
Tickets commands_before(Context& state, cudaEvent_t handle) {
  const Event& event = state.events.at(handle);
  if (Capture* capture = capture_of(state, event))
    capture->forbid(cudaErrorCapturedEvent, kCapturedEvent);
  state.captures.allow_unsafe_call();
  return event.recorded ? Tickets{event.recorded} : Tickets();
}

Tickets commands_in(Context& state, cudaStream_t stream) {
  state.captures.allow_wait_for(state.stream(stream).order);
  return state.scheduler.last_commands(state.stream(stream).order);
}

void create_stream(Context& state, cudaStream_t* stream, unsigned flags, int priority) {
  require(stream != nullptr && (flags & ~cudaStreamNonBlocking) == 0);
  const auto kind = flags == 0 ? Stream::Kind::Blocking : Stream::Kind::NonBlocking;
  *stream = state.streams.add(
      {{++state.last_stream_id, kind, fmt::format("stream {}", ++state.created_streams)},
       std::clamp(priority, kGreatestStreamPriority, 0)});
}

void create_event(Context& state, cudaEvent_t* event, unsigned flags) {
  constexpr unsigned kKnown =
      cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess;
  require(event != nullptr && (flags & ~kKnown) == 0);
  require((flags & cudaEventInterprocess) == 0 || (flags & cudaEventDisableTiming) != 0);
  *event = state.events.add({flags});
}

// The only flag makes the event a node of the graph that is being captured.
bool capture_if_external(Context& state, cudaStream_t stream, cudaEvent_t event, unsigned flags,
                         cudaGraphNodeType type) {
  require(flags <= 1);
  state.events.at(event);
  if (flags == 0) return false;
  require(state.capture(stream, [&] { return Action{.type = type, .event = event}; }),
          cudaErrorIllegalState);
  return true;
}

void record_event(Context& state, cudaEvent_t handle, cudaStream_t stream, unsigned flags) {
  if (capture_if_external(state, stream, handle, flags, cudaGraphNodeTypeEventRecord)) return;
  const Stream& order = state.stream(stream).order;
  if (Capture* capture = state.captures.of(order)) {
    capture->require_valid();
    Event& event = state.events.at(handle);
    event = {
        .flags = event.flags, .capture = capture->id, .captured_nodes = capture->tails[order.id]};
    return;
  }
  const Ticket mark = state.submit(stream, EventMark{});
  state.events.at(handle) = {state.events.at(handle).flags, mark};
}

// A stream that waits for a captured event becomes part of that capture.
void wait_for_event(Context& state, cudaStream_t stream, cudaEvent_t handle, unsigned flags) {
  if (capture_if_external(state, stream, handle, flags, cudaGraphNodeTypeWaitEvent)) return;
  const Stream& order = state.stream(stream).order;
  const Event& event = state.events.at(handle);
  Capture* const own = state.captures.of(order);
  Capture* const theirs = capture_of(state, event);
  if (theirs == nullptr && own == nullptr) {
    state.captures.allow_use_of(order);
    state.enqueue(stream, EventMark{}, {}, Ticket(event.recorded));
  } else if (theirs == nullptr) {
    if (!event.recorded) return;
    own->forbid(cudaErrorStreamCaptureIsolation,
                "A captured stream waits for an event from outside the capture. Wait for it before "
                "cudaStreamBeginCapture, or pass cudaEventWaitExternal.");
  } else if (order.kind == Stream::Kind::Legacy) {
    theirs->forbid(cudaErrorStreamCaptureImplicit,
                   "The default stream cannot take part in a capture. Create a stream.");
  } else if (own != nullptr && own != theirs) {
    own->invalidated = true;
    theirs->forbid(cudaErrorStreamCaptureMerge,
                   "The stream and the event belong to two captures. Begin only one.");
  } else {
    theirs->require_valid();
    theirs->join(order, event.captured_nodes);
  }
}

Ticket mark_to_time(Context& state, cudaEvent_t handle, std::string_view which) {
  const Event& event = state.events.at(handle);
  if (capture_of(state, event) != nullptr) throw Failure{cudaErrorCapturedEvent, kCapturedEvent};
  if ((event.flags & cudaEventDisableTiming) != 0)
    fail(cudaErrorInvalidResourceHandle, "The {} event was created with cudaEventDisableTiming.",
         which);
  if (!event.recorded)
    fail(cudaErrorInvalidResourceHandle,
         "The {} event was never recorded. Call cudaEventRecord for it.", which);
  return event.recorded;
}

cudaStreamAttrValue attribute_of(StreamObject& stream, cudaStreamAttrID attribute) {
  constexpr int kPastTheLastAttribute = 32;
  const int number = attribute;
  require(number > 0 && number < kPastTheLastAttribute);
  if (attribute == cudaStreamAttributePriority) return {.priority = stream.priority};
  return stream.attributes[attribute];
}

}  // namespace

extern "C" {

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return api([&](Context& state) { create_stream(state, stream, 0, 0); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return api([&](Context& state) { create_stream(state, stream, flags, 0); });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return api([&](Context& state) { create_stream(state, stream, flags, priority); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api([&](Context& state) { state.streams.remove(stream); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api([&](Context& state) { state.synchronise(commands_in(state, stream)); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return api([&](Context& state) { query(state, commands_in(state, stream)); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return api([&](Context& state) { wait_for_event(state, stream, event, flags); });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return api([&](Context& state) {
    out(flags) =
        state.stream(stream).order.kind == Stream::Kind::NonBlocking ? cudaStreamNonBlocking : 0;
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return api([&](Context& state) { out(priority) = state.stream(stream).priority; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return api([&](Context& state) { out(id) = state.stream(stream).order.id; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return api([&](Context& state) {
    state.stream(stream);
    out(device) = 0;
  });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   const cudaStreamAttrValue* value) {
  return api([&](Context& state) { state.stream(stream).attributes[attribute] = out(value); });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   cudaStreamAttrValue* value) {
  return api([&](Context& state) { out(value) = attribute_of(state.stream(stream), attribute); });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return api([&](Context& state) { state.stream(to).attributes = state.stream(from).attributes; });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  return api([&](Context& state) {
    require(callback != nullptr && flags == 0);
    if (Capture* capture = state.captures.of(state.stream(stream).order))
      capture->forbid(cudaErrorStreamCaptureUnsupported,
                      "A graph cannot hold a callback. Use cudaLaunchHostFunc.");
    state.submit(stream, HostFunction{[=](cudaError_t status) { callback(stream, status, data); }});
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return api([&](Context& state) { state.submit(stream, host_function({function, data})); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return api([&](Context& state) { create_event(state, event, 0); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api([&](Context& state) { create_event(state, event, flags); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api([&](Context& state) { state.events.remove(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return api([&](Context& state) { record_event(state, event, stream, 0); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return api([&](Context& state) { record_event(state, event, stream, flags); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api([&](Context& state) { state.synchronise(commands_before(state, event)); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api([&](Context& state) { query(state, commands_before(state, event)); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api([&](Context& state) {
    const Tickets marks = {mark_to_time(state, start, "start"), mark_to_time(state, end, "end")};
    if (!std::ranges::all_of(marks, is_done)) {
      state.scheduler.start_without_delay();
      fail(cudaErrorNotReady,
           "The device has not reached the event yet, so the time was not stored. Call "
           "cudaEventSynchronize for the end event first.");
    }
    out(milliseconds) =
        std::chrono::duration<float, std::milli>(marks[1]->ended - marks[0]->ended).count();
    state.synchronise(marks);
  });
}

cudaError_t cudaEventElapsedTime_v2(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return cudaEventElapsedTime(milliseconds, start, end);
}
}

}  // namespace stages::cpu
