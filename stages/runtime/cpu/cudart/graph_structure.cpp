#include <ranges>
#include "stages/runtime/cpu/cudart/either_release.hpp"

namespace stages::cpu {

// Creating and copying graphs, and their edges.
namespace {

// With room for the list, the caller gets as much of it as fits. Without, it gets the length.
void list_nodes(const NodeHandles& found, cudaGraphNode_t* room, size_t* count,
                cudaGraphEdgeData* edges = nullptr) {
  for (size_t i = 0; room != nullptr && i < out(count); ++i) {
    room[i] = i < found.size() ? found[i] : nullptr;
    if (edges != nullptr && passes_edge_data()) edges[i] = {};
  }
  out(count) = room == nullptr ? found.size() : std::min(*count, found.size());
}

NodeHandles nodes_of(const RecordedGraph& graph, bool only_roots) {
  NodeHandles found;
  for (const auto& [handle, node] : graph.nodes) {
    if (!only_roots || node.dependencies.empty()) found.push_back(handle);
  }
  return found;
}

Body change_edges(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                  const cudaGraphEdgeData* edges, size_t later_count, bool adds) {
  return [=](Context& state) {
    RecordedGraph& graph = state.graphs.at(handle);
    const size_t count = after_edge_data(edges, later_count);
    require_plain_edges(edges, count);
    for (const auto [first, second] : std::views::zip(nodes_at(from, count), nodes_at(to, count))) {
      graph.node(first);
      NodeHandles& dependencies = graph.node(second).dependencies;
      if (first == second) fail(cudaErrorInvalidValue, "A node cannot depend on itself.");
      if (std::ranges::contains(dependencies, first) == adds)
        fail(cudaErrorInvalidValue, "The graph {} this dependency.",
             adds ? "already has" : "does not have");
      adds ? dependencies.push_back(first) : void(std::erase(dependencies, first));
    }
  };
}

}  // namespace

extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return api([&](Context& state) {
    require(flags == 0);
    out(graph) = state.graphs.add();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&](Context& state) { state.graphs.remove(graph); });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return api([&](Context& state) {
    out(clone) = state.graphs.add(state.graphs.clone(state.graphs.at(graph)));
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* found, cudaGraphNode_t original,
                                     cudaGraph_t clone) {
  return api([&](Context& state) {
    for (const auto& [handle, node] : state.graphs.at(clone).nodes) {
      if (node.original == original) return void(out(found) = handle);
    }
    fail(cudaErrorInvalidValue, "The graph has no clone of this node.");
  });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return api([&](Context& state) { state.graphs.remove_node(node); });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return api([&](Context& state) { out(type) = state.graphs.node(node).action.type; });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return api(
      [&](Context& state) { list_nodes(nodes_of(state.graphs.at(graph), false), nodes, count); });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return api(
      [&](Context& state) { list_nodes(nodes_of(state.graphs.at(graph), true), nodes, count); });
}
}

namespace either_release {

IN_EITHER_RELEASE(cudaGraphGetEdges, cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                  cudaGraphEdgeData* edges, size_t* count) {
  return api([&](Context& state) {
    NodeHandles starts;
    NodeHandles ends;
    for (const auto& [handle, node] : state.graphs.at(graph).nodes) {
      starts.insert(starts.end(), node.dependencies.begin(), node.dependencies.end());
      ends.resize(starts.size(), handle);
    }
    require((from == nullptr) == (to == nullptr));
    size_t room = out(after_edge_data(edges, count));
    list_nodes(starts, from, &room);
    list_nodes(ends, to, after_edge_data(edges, count), edges);
  });
}

IN_EITHER_RELEASE(cudaGraphNodeGetDependencies, cudaGraphNode_t node, cudaGraphNode_t* found,
                  cudaGraphEdgeData* edges, size_t* count) {
  return api([&](Context& state) {
    list_nodes(state.graphs.node(node).dependencies, found, after_edge_data(edges, count), edges);
  });
}

IN_EITHER_RELEASE(cudaGraphNodeGetDependentNodes, cudaGraphNode_t node, cudaGraphNode_t* found,
                  cudaGraphEdgeData* edges, size_t* count) {
  return api([&](Context& state) {
    list_nodes(state.graphs.owner_of(node).dependents_of(node), found,
               after_edge_data(edges, count), edges);
  });
}

IN_EITHER_RELEASE(cudaGraphAddDependencies, cudaGraph_t graph, const cudaGraphNode_t* from,
                  const cudaGraphNode_t* to, const cudaGraphEdgeData* edges, size_t count) {
  return api(change_edges(graph, from, to, edges, count, true));
}

IN_EITHER_RELEASE(cudaGraphRemoveDependencies, cudaGraph_t graph, const cudaGraphNode_t* from,
                  const cudaGraphNode_t* to, const cudaGraphEdgeData* edges, size_t count) {
  return api(change_edges(graph, from, to, edges, count, false));
}

}  // namespace either_release

}  // namespace stages::cpu
