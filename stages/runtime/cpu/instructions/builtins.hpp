#pragma once

#include <string_view>

#include "stages/runtime/cpu/ir/program.hpp"

namespace stages::cpu {

// The functions that PTX declares and the driver provides. Null for any other name.
Builtin find_builtin(std::string_view name);
// Whether the function is part of the CUDA runtime that kernels can call.
bool is_device_runtime(std::string_view name);

// One of those, or null if the CPU device lacks it.
Builtin find_device_runtime_function(std::string_view name);

}  // namespace stages::cpu
