#pragma once

#include "stages/runtime/cpu/cudart/context.hpp"

namespace stages::cpu {

// CUDA 13 gave several graph functions one more parameter, for the data of edges, and kept their
// names. This declares a function under such a name, with the longer list. When a program of CUDA
// 12 calls it, the later arguments are each one place too early.
#define IN_EITHER_RELEASE(name, ...)        \
  cudaError_t name(__VA_ARGS__) asm(#name); \
  cudaError_t name(__VA_ARGS__)

inline bool passes_edge_data() { return context().registry.index.toolkit() >= 13000; }

// The argument that follows the edges' data.
template <class T>
T after_edge_data(const void* data, T next) {
  if (passes_edge_data()) return next;
  return reinterpret_cast<T>(const_cast<void*>(data));
}

// Only the default kind of edge is supported.
inline void require_plain_edges(const cudaGraphEdgeData* data, std::size_t count) {
  for (std::size_t i = 0; passes_edge_data() && data != nullptr && i < count; ++i) {
    if (std::bit_cast<u64>(data[i]) != 0)
      refuse("programmatic dependencies between the nodes of a graph");
  }
}

inline std::span<const cudaGraphNode_t> nodes_at(const cudaGraphNode_t* nodes, std::size_t count) {
  require(nodes != nullptr || count == 0);
  return {nodes, count};
}

}  // namespace stages::cpu
