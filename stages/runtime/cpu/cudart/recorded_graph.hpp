#pragma once

#include "stages/runtime/cpu/cudart/handles.hpp"
#include "stages/runtime/cpu/scheduler/graph.hpp"

namespace stages::cpu {

// CUDA graphs: commands that are recorded once, and submitted at each launch.

struct RecordedGraph;
using NodeHandles = std::vector<cudaGraphNode_t>;

// What a node does.
struct Action {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  Work work = EventMark{};
  Command origin;               // the call that recorded it
  cudaEvent_t event = nullptr;  // to record or to wait for
  std::shared_ptr<RecordedGraph> child;

  static Action of(Work work, Command origin);
};

struct GraphNode {
  Action action;
  NodeHandles dependencies;
  bool enabled = true;
  cudaGraphNode_t original = nullptr;     // that it is a clone of
  std::vector<void*> argument_addresses;  // for cudaGraphKernelNodeGetParams
};

struct RecordedGraph {
  std::map<cudaGraphNode_t, GraphNode>
      nodes;  // handles grow, so these are in the order of creation

  GraphNode& node(cudaGraphNode_t handle);
  NodeHandles dependents_of(cudaGraphNode_t handle) const;
  // Each node comes after its dependencies. Throws Failure if there is no such order.
  NodeHandles in_order() const;
  // A copy with the same handles, which later changes do not reach.
  RecordedGraph snapshot() const;
};

struct ExecutableGraph {
  RecordedGraph graph;
  unsigned long long flags = 0;
  std::vector<cudaStream_t> branches;  // for the nodes that run beside others
  Ticket last_launch;
};

// The graphs and nodes that the program holds handles to.
class GraphTable {
 public:
  cudaGraph_t add(std::shared_ptr<RecordedGraph> graph = std::make_shared<RecordedGraph>()) {
    return graphs_.add(std::move(graph));
  }
  RecordedGraph& at(cudaGraph_t graph) { return *graphs_.at(graph); }
  std::shared_ptr<RecordedGraph> clone(const RecordedGraph& graph);
  void remove(cudaGraph_t graph);

  cudaGraphNode_t add_node(cudaGraph_t graph, Action action,
                           std::span<const cudaGraphNode_t> dependencies);
  RecordedGraph& owner_of(cudaGraphNode_t node) { return *owners_.at(node); }
  GraphNode& node(cudaGraphNode_t node) { return owner_of(node).node(node); }
  void remove_node(cudaGraphNode_t node);

  Handles<cudaGraphExec_t, std::shared_ptr<ExecutableGraph>> executables{"executable graph",
                                                                         cudaErrorInvalidValue};

 private:
  Handles<cudaGraph_t, std::shared_ptr<RecordedGraph>> graphs_{"graph", cudaErrorInvalidValue};
  Handles<cudaGraphNode_t, std::shared_ptr<RecordedGraph>> owners_{"node", cudaErrorInvalidValue};
};

}  // namespace stages::cpu
