#include "stages/runtime/cpu/cudart/recorded_graph.hpp"
#include <ranges>

namespace stages::cpu {

Action Action::of(Work work, Command origin) {
  const cudaGraphNodeType type = std::holds_alternative<Copy>(work)     ? cudaGraphNodeTypeMemcpy
                                 : std::holds_alternative<Memset>(work) ? cudaGraphNodeTypeMemset
                                 : std::holds_alternative<HostFunction>(work)
                                     ? cudaGraphNodeTypeHost
                                     : cudaGraphNodeTypeKernel;
  if (std::holds_alternative<Free>(work)) refuse("freeing memory in a graph (cudaFreeAsync)");
  return {type, std::move(work), std::move(origin)};
}

GraphNode& RecordedGraph::node(cudaGraphNode_t handle) {
  const auto found = nodes.find(handle);
  if (found == nodes.end()) fail(cudaErrorInvalidValue, "The node is not part of this graph.");
  return found->second;
}

NodeHandles RecordedGraph::dependents_of(cudaGraphNode_t handle) const {
  NodeHandles found;
  for (const auto& [other, node] : nodes) {
    if (std::ranges::contains(node.dependencies, handle)) found.push_back(other);
  }
  return found;
}

NodeHandles RecordedGraph::in_order() const {
  NodeHandles order;
  std::map<cudaGraphNode_t, NodeHandles> dependents;
  std::map<cudaGraphNode_t, std::size_t> placed_dependencies;
  for (const auto& [handle, node] : nodes) {
    if (node.dependencies.empty()) order.push_back(handle);
    for (auto* const dependency : node.dependencies) dependents[dependency].push_back(handle);
  }
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (auto* const next : dependents[order[i]]) {
      if (++placed_dependencies[next] == nodes.at(next).dependencies.size()) order.push_back(next);
    }
  }
  if (order.size() < nodes.size())
    fail(cudaErrorInvalidValue, "The graph's dependencies form a cycle. Remove one of them.");
  return order;
}

RecordedGraph RecordedGraph::snapshot() const {
  in_order();
  RecordedGraph copy = *this;
  for (GraphNode& node : copy.nodes | std::views::values) {
    if (node.action.child)
      node.action.child = std::make_shared<RecordedGraph>(node.action.child->snapshot());
  }
  return copy;
}

std::shared_ptr<RecordedGraph> GraphTable::clone(const RecordedGraph& graph) {
  auto copy = std::make_shared<RecordedGraph>();
  std::map<cudaGraphNode_t, cudaGraphNode_t> renamed;
  for (auto* const handle : graph.nodes | std::views::keys) renamed[handle] = owners_.add(copy);
  for (const auto& [handle, original] : graph.nodes) {
    GraphNode& node = copy->nodes[renamed[handle]] = original;
    node.original = handle;
    for (cudaGraphNode_t& dependency : node.dependencies) dependency = renamed[dependency];
    if (node.action.child) node.action.child = clone(*node.action.child);
  }
  return copy;
}

void GraphTable::remove(cudaGraph_t graph) {
  for (auto* const handle : std::exchange(at(graph).nodes, {}) | std::views::keys)
    owners_.remove(handle);
  graphs_.remove(graph);
}

cudaGraphNode_t GraphTable::add_node(cudaGraph_t graph, Action action,
                                     std::span<const cudaGraphNode_t> dependencies) {
  GraphNode node{std::move(action)};
  for (auto* const dependency : dependencies) {
    at(graph).node(dependency);
    if (std::ranges::contains(node.dependencies, dependency))
      fail(cudaErrorInvalidValue, "One dependency is named twice.");
    node.dependencies.push_back(dependency);
  }
  auto* const handle = owners_.add(graphs_.at(graph));
  at(graph).nodes.emplace(handle, std::move(node));
  return handle;
}

void GraphTable::remove_node(cudaGraphNode_t node) {
  RecordedGraph& graph = owner_of(node);
  graph.nodes.erase(node);
  for (GraphNode& other : graph.nodes | std::views::values) std::erase(other.dependencies, node);
  owners_.remove(node);
}

}  // namespace stages::cpu
