#include <ranges>
#include <set>
#include "stages/runtime/cpu/cudart/context.hpp"

namespace stages::cpu {

// Executable graphs: making, updating and launching them.
namespace {

// Whether two of its nodes may run at the same time.
bool has_branches(const RecordedGraph& graph) {
  std::set<cudaGraphNode_t> followed;
  return std::ranges::any_of(graph.nodes | std::views::values, [&](const GraphNode& node) {
    const bool forks =
        !followed.insert(node.dependencies.empty() ? nullptr : node.dependencies[0]).second;
    return forks || node.dependencies.size() > 1 ||
           (node.action.child && has_branches(*node.action.child));
  });
}

// Submits the nodes for one launch. A node goes into a stream whose last command it depends on, or
// else into a new one. So the scheduler and the checker see the graph's own order and no other.
class GraphLaunch {
 public:
  GraphLaunch(Context& state, ExecutableGraph& executable, cudaStream_t stream)
      : state_(state), executable_(executable) {
    // The checker must know of other streams before the first node runs.
    if (has_branches(executable.graph)) branch(0);
    const Ticket start = state.enqueue(stream, EventMark{}, {}, executable.last_launch);
    lanes_.push_back({stream, start});
    submit_graph(executable.graph, {start});
    for (const Lane& lane : lanes_ | std::views::drop(1))
      lanes_[0].last = state.enqueue(stream, EventMark{}, {}, lane.last);
    executable.last_launch = lanes_[0].last;
  }

 private:
  struct Lane {
    cudaStream_t stream;
    Ticket last;
  };

  cudaStream_t branch(std::size_t index) {
    if (index == executable_.branches.size()) {
      executable_.branches.push_back(
          state_.streams.add({{++state_.last_stream_id, Stream::Kind::NonBlocking,
                               fmt::format("branch {} of a graph", index + 2)}}));
    }
    return executable_.branches[index];
  }

  Ticket submit(Work work, Command origin, const Tickets& after) {
    auto lane = std::ranges::find_if(
        lanes_, [&](const Lane& one) { return std::ranges::contains(after, one.last); });
    if (lane == lanes_.end()) lane = lanes_.insert(lane, {branch(lanes_.size() - 1), {}});
    for (const Ticket& earlier : after) {
      if (earlier != lane->last) state_.enqueue(lane->stream, EventMark{}, {}, earlier);
    }
    return lane->last = state_.enqueue(lane->stream, std::move(work), std::move(origin));
  }

  Ticket submit_node(const GraphNode& node, Tickets after) {
    const Action& action = node.action;
    if (action.child) return submit(EventMark{}, {}, submit_graph(*action.child, after));
    if (action.type == cudaGraphNodeTypeWaitEvent) {
      if (const Ticket& recorded = state_.events.at(action.event).recorded)
        after.push_back(recorded);
    }
    Ticket ticket = submit(node.enabled ? action.work : EventMark{}, action.origin, after);
    if (action.type == cudaGraphNodeTypeEventRecord)
      state_.events.at(action.event) = {state_.events.at(action.event).flags, ticket};
    return ticket;
  }

  // Returns the commands that no other one of the graph follows.
  Tickets submit_graph(const RecordedGraph& graph, const Tickets& before) {
    std::map<cudaGraphNode_t, Ticket> submitted;
    std::set<cudaGraphNode_t> followed;
    for (auto* const handle : graph.in_order()) {
      const GraphNode& node = graph.nodes.at(handle);
      Tickets after = node.dependencies.empty() ? before : Tickets();
      for (auto* const dependency : node.dependencies) after.push_back(submitted.at(dependency));
      followed.insert(node.dependencies.begin(), node.dependencies.end());
      submitted[handle] = submit_node(node, std::move(after));
    }
    Tickets last;
    for (const auto& [handle, ticket] : submitted) {
      if (!followed.contains(handle)) last.push_back(ticket);
    }
    return last.empty() ? before : last;
  }

  Context& state_;
  ExecutableGraph& executable_;
  std::vector<Lane> lanes_;
};

void instantiate(Context& state, cudaGraphExec_t* executable, cudaGraph_t graph,
                 unsigned long long flags) {
  if ((flags & cudaGraphInstantiateFlagDeviceLaunch) != 0)
    refuse("launching a graph from a kernel");
  out(executable) = state.graphs.executables.add(
      std::make_shared<ExecutableGraph>(state.graphs.at(graph).snapshot(), flags));
}

// Nodes are paired in the order of their creation.
cudaGraphExecUpdateResultInfo compare_for_update(const RecordedGraph& old,
                                                 const RecordedGraph& now) {
  if (old.nodes.size() != now.nodes.size()) return {cudaGraphExecUpdateErrorTopologyChanged};
  std::map<cudaGraphNode_t, cudaGraphNode_t> partners;
  for (const auto [before, after] :
       std::views::zip(old.nodes | std::views::keys, now.nodes | std::views::keys))
    partners[after] = before;
  for (const auto& [handle, node] : now.nodes) {
    const GraphNode& partner = old.nodes.at(partners[handle]);
    if (!std::ranges::equal(node.dependencies, partner.dependencies, {},
                            [&](cudaGraphNode_t one) { return partners[one]; }))
      return {cudaGraphExecUpdateErrorTopologyChanged, handle};
    if (node.action.type != partner.action.type)
      return {cudaGraphExecUpdateErrorNodeTypeChanged, handle};
    if (!node.action.child) continue;
    if (const auto inner = compare_for_update(*partner.action.child, *node.action.child);
        inner.result != cudaGraphExecUpdateSuccess)
      return inner;
  }
  return {cudaGraphExecUpdateSuccess};
}

GraphNode& node_to_switch(Context& state, cudaGraphExec_t executable, cudaGraphNode_t handle) {
  GraphNode& node = state.graphs.executables.at(executable)->graph.node(handle);
  if (node.action.type > cudaGraphNodeTypeMemset)
    fail(cudaErrorInvalidValue, "Only a kernel, a copy or a memset can be turned off.");
  return node;
}

}  // namespace

extern "C" {

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  return api([&](Context& state) { instantiate(state, executable, graph, flags); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return api([&](Context& state) { instantiate(state, executable, graph, flags); });
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* given) {
  return api([&](Context& state) {
    out(given).result_out = cudaGraphInstantiateError;
    given->errNode_out = nullptr;
    instantiate(state, executable, graph, given->flags);
    given->result_out = cudaGraphInstantiateSuccess;
  });
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  return api([&](Context& state) { out(flags) = state.graphs.executables.at(executable)->flags; });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api([&](Context& state) {
    for (auto* const branch : state.graphs.executables.at(executable)->branches)
      state.streams.remove(branch);
    state.graphs.executables.remove(executable);
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&](Context& state) {
    state.graphs.executables.at(executable);
    state.stream(stream);
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t handle, cudaStream_t stream) {
  return api([&](Context& state) {
    const std::shared_ptr<ExecutableGraph> executable = state.graphs.executables.at(handle);
    const Stream& order = state.stream(stream).order;
    state.captures.allow_use_of(order);
    if (Capture* capture = state.captures.of(order))
      capture->forbid(
          cudaErrorStreamCaptureUnsupported,
          "A capture cannot record the launch of a graph. Use cudaGraphAddChildGraphNode.");
    const GraphLaunch launch(state, *executable, stream);
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* info) {
  return api([&](Context& state) {
    RecordedGraph& old = state.graphs.executables.at(executable)->graph;
    RecordedGraph now = state.graphs.at(graph).snapshot();
    out(info) = compare_for_update(old, now);
    if (info->result != cudaGraphExecUpdateSuccess)
      fail(cudaErrorGraphExecUpdateFailure,
           "The new graph has other nodes or edges. Instantiate it instead.");
    for (const auto [before, after] :
         std::views::zip(old.nodes | std::views::values, now.nodes | std::views::values))
      before.action = std::move(after.action);
  });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned enabled) {
  return api(
      [&](Context& state) { node_to_switch(state, executable, node).enabled = enabled != 0; });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned* enabled) {
  return api([&](Context& state) {
    out(enabled) = node_to_switch(state, executable, node).enabled ? 1 : 0;
  });
}
}

}  // namespace stages::cpu
