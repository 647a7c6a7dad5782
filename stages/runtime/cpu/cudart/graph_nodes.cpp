#include "stages/runtime/cpu/cudart/either_release.hpp"
#include "stages/runtime/cpu/cudart/kernel_launch.hpp"
#include "stages/runtime/cpu/cudart/transfer.hpp"

namespace stages::cpu {

// Adding each kind of node to a graph, and changing it there or in an executable graph.
namespace {

using MakeAction = std::function<Action(Context&)>;

Action action_for(const Context& state, Work work) {
  Command origin = state.origin_of(work);
  return Action::of(std::move(work), std::move(origin));
}

template <class Parameters>
MakeAction kernel_action(const Parameters* given) {
  return [=](Context& state) {
    if (out(given).extra != nullptr) refuse("a kernel node with its arguments in `extra`");
    return action_for(
        state,
        prepare_launch(state, given->func, {given->gridDim, given->blockDim, given->sharedMemBytes},
                       given->kernelParams));
  };
}

MakeAction copy_action(const cudaMemcpy3DParms* box) {
  return [=](Context& state) {
    const Copy sides = sides_of(state, out(box));
    return action_for(state, checked_copy(state, sides.to, sides.from, sides.size, box->kind));
  };
}

MakeAction copy_action(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return [=](Context& state) {
    return action_for(
        state, checked_copy(state, {address_of(to)}, {address_of(from)}, {bytes, 1, 1}, kind));
  };
}

MakeAction to_symbol_action(const void* symbol, const void* from, size_t bytes, size_t offset,
                            cudaMemcpyKind kind) {
  return [=](Context& state) {
    return copy_action(pointer_to(in_symbol(state, symbol, offset, bytes).address), from, bytes,
                       kind)(state);
  };
}

MakeAction from_symbol_action(void* to, const void* symbol, size_t bytes, size_t offset,
                              cudaMemcpyKind kind) {
  return [=](Context& state) {
    return copy_action(to, pointer_to(in_symbol(state, symbol, offset, bytes).address), bytes,
                       kind)(state);
  };
}

template <class Parameters>
MakeAction memset_action(const Parameters* given) {
  return [=](Context& state) {
    const u32 bytes = out(given).elementSize;
    if (bytes != 1 && bytes != 2 && bytes != 4)
      fail(cudaErrorInvalidValue, "The elementSize is {}, and must be 1, 2 or 4.", bytes);
    const cudaExtent extent{given->width * bytes, given->height, 1};
    require(extent.height <= 1 || extent.width <= given->pitch);
    return action_for(state, checked_fill(state, {address_of(given->dst), given->pitch}, extent,
                                          given->value, bytes));
  };
}

template <class Parameters>
MakeAction host_action(const Parameters* given) {
  return [=](Context& state) {
    return action_for(state, host_function({out(given).fn, given->userData}));
  };
}

MakeAction child_action(cudaGraph_t child) {
  return [=](Context& state) {
    return Action{.type = cudaGraphNodeTypeGraph,
                  .child = state.graphs.clone(state.graphs.at(child))};
  };
}

MakeAction event_action(cudaGraphNodeType type, cudaEvent_t event) {
  return [=](Context& state) {
    state.events.at(event);
    return Action{.type = type, .event = event};
  };
}

Action empty_action(Context& /*state*/) { return {}; }

MakeAction any_action(const cudaGraphNodeParams* given) {
  return [=](Context& state) {
    switch (out(given).type) {
      case cudaGraphNodeTypeKernel:
        return kernel_action(&given->kernel)(state);
      case cudaGraphNodeTypeMemcpy:
        return copy_action(&given->memcpy.copyParams)(state);
      case cudaGraphNodeTypeMemset:
        return memset_action(&given->memset)(state);
      case cudaGraphNodeTypeHost:
        return host_action(&given->host)(state);
      case cudaGraphNodeTypeGraph:
        return child_action(given->graph.graph)(state);
      case cudaGraphNodeTypeEmpty:
        return empty_action(state);
      case cudaGraphNodeTypeWaitEvent:
        return event_action(given->type, given->eventWait.event)(state);
      case cudaGraphNodeTypeEventRecord:
        return event_action(given->type, given->eventRecord.event)(state);
      default:
        refuse("conditional, memory and semaphore nodes in a graph");
    }
  };
}

Body add_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
              const MakeAction& make) {
  return [=](Context& state) {
    out(node) = state.graphs.add_node(graph, make(state), nodes_at(after, count));
  };
}

void replace_action(GraphNode& node, Action action) {
  if (action.type != node.action.type) fail(cudaErrorInvalidValue, "The node is of another type.");
  node.action = std::move(action);
}

Body change_node(cudaGraphNode_t node, const MakeAction& make) {
  return [=](Context& state) { replace_action(state.graphs.node(node), make(state)); };
}

Body change_node(cudaGraphExec_t executable, cudaGraphNode_t node, const MakeAction& make) {
  return [=](Context& state) {
    replace_action(state.graphs.executables.at(executable)->graph.node(node), make(state));
  };
}

template <class Kind>
Kind& work_in(Context& state, cudaGraphNode_t node) {
  auto* const work = std::get_if<Kind>(&state.graphs.node(node).action.work);
  if (work == nullptr) fail(cudaErrorInvalidValue, "The node is of another type.");
  return *work;
}

}  // namespace

// The three functions for one kind of node differ only in where the action goes.
#define NODE_FUNCTIONS(add, set, set_in_executable, parameters, action)                   \
  cudaError_t add(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, \
                  size_t count, WITHOUT_BRACKETS parameters) {                            \
    return api(add_node(node, graph, after, count, action));                              \
  }                                                                                       \
  cudaError_t set(cudaGraphNode_t node, WITHOUT_BRACKETS parameters) {                    \
    return api(change_node(node, action));                                                \
  }                                                                                       \
  cudaError_t set_in_executable(cudaGraphExec_t executable, cudaGraphNode_t node,         \
                                WITHOUT_BRACKETS parameters) {                            \
    return api(change_node(executable, node, action));                                    \
  }

extern "C" {

NODE_FUNCTIONS(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams,
               cudaGraphExecKernelNodeSetParams, (const cudaKernelNodeParams* given),
               kernel_action(given))
NODE_FUNCTIONS(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams,
               cudaGraphExecMemcpyNodeSetParams, (const cudaMemcpy3DParms* box), copy_action(box))
NODE_FUNCTIONS(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D,
               cudaGraphExecMemcpyNodeSetParams1D,
               (void* to, const void* from, size_t bytes, cudaMemcpyKind kind),
               copy_action(to, from, bytes, kind))
NODE_FUNCTIONS(cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol,
               cudaGraphExecMemcpyNodeSetParamsToSymbol,
               (const void* symbol, const void* from, size_t bytes, size_t offset,
                cudaMemcpyKind kind),
               to_symbol_action(symbol, from, bytes, offset, kind))
NODE_FUNCTIONS(cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol,
               cudaGraphExecMemcpyNodeSetParamsFromSymbol,
               (void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind),
               from_symbol_action(to, symbol, bytes, offset, kind))
NODE_FUNCTIONS(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams,
               cudaGraphExecMemsetNodeSetParams, (const cudaMemsetParams* given),
               memset_action(given))
NODE_FUNCTIONS(cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams,
               (const cudaHostNodeParams* given), host_action(given))
NODE_FUNCTIONS(cudaGraphAddEventRecordNode, cudaGraphEventRecordNodeSetEvent,
               cudaGraphExecEventRecordNodeSetEvent, (cudaEvent_t event),
               event_action(cudaGraphNodeTypeEventRecord, event))
NODE_FUNCTIONS(cudaGraphAddEventWaitNode, cudaGraphEventWaitNodeSetEvent,
               cudaGraphExecEventWaitNodeSetEvent, (cudaEvent_t event),
               event_action(cudaGraphNodeTypeWaitEvent, event))

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                  const cudaGraphNode_t* after, size_t count) {
  return api(add_node(node, graph, after, count, empty_action));
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                       const cudaGraphNode_t* after, size_t count,
                                       cudaGraph_t child) {
  return api(add_node(node, graph, after, count, child_action(child)));
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                 cudaGraph_t child) {
  return api(change_node(executable, node, child_action(child)));
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child) {
  return api([&](Context& state) {
    require(state.graphs.node(node).action.child != nullptr);
    out(child) = state.graphs.add(state.graphs.node(node).action.child);
  });
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* given) {
  return api(change_node(node, any_action(given)));
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                       cudaGraphNodeParams* given) {
  return api(change_node(executable, node, any_action(given)));
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* found) {
  return api([&](Context& state) {
    auto& launch = work_in<KernelLaunch>(state, node);
    std::vector<void*>& addresses = state.graphs.node(node).argument_addresses;
    addresses.clear();
    for (const Range parameter : launch.program->kernel().parameters)
      addresses.push_back(reinterpret_cast<std::byte*>(launch.arguments.data()) + parameter.offset);
    out(found) = {const_cast<void*>(launch.function), dim3_of(launch.grid), dim3_of(launch.block),
                  launch.dynamic_shared_bytes, addresses.data()};
  });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* found) {
  return api([&](Context& state) {
    const auto& [to, size, value, bytes] = work_in<Memset>(state, node);
    out(found) = {pointer_to(to.address), to.pitch, value, bytes, size.width / bytes, size.height};
  });
}
}

namespace either_release {

IN_EITHER_RELEASE(cudaGraphAddNode, cudaGraphNode_t* node, cudaGraph_t graph,
                  const cudaGraphNode_t* after, const cudaGraphEdgeData* edges, size_t later_count,
                  cudaGraphNodeParams* later_given) {
  return api([&](Context& state) {
    const size_t count = after_edge_data(edges, later_count);
    require_plain_edges(edges, count);
    const void* const given = passes_edge_data() ? later_given : pointer_to(later_count);
    add_node(node, graph, after, count,
             any_action(static_cast<const cudaGraphNodeParams*>(given)))(state);
  });
}

}  // namespace either_release

}  // namespace stages::cpu
