#pragma once

#include <unordered_map>

#include "stages/runtime/cpu/base/finding.hpp"
#include "stages/runtime/cpu/base/options.hpp"
#include "stages/runtime/cpu/memory/address_space.hpp"
#include "stages/runtime/cpu/memory/heap.hpp"
#include "stages/runtime/cpu/memory/print_buffer.hpp"
#include "stages/runtime/cpu/memory/texture.hpp"

namespace stages::cpu {

class DeviceRuntime;

// What outlives a launch.
struct Machine {
  Machine(const Options& chosen, Sink& findings) : options(chosen), sink(findings) {}

  const Options options;
  Sink& sink;
  AddressSpace memory{options, sink};
  Heap heap{options};
  PrintBuffer output{sink};
  std::atomic<u32> stack_limit = 1024;           // cudaLimitStackSize
  std::atomic<const Card*> card = &card_for(0);  // gives %smid and %clock their ranges
  DeviceRuntime* device_runtime = nullptr;       // for kernels that launch kernels
};

}  // namespace stages::cpu
