#pragma once

#include "stages/runtime/cpu/engine/children.hpp"

namespace stages::cpu {

// What the runtime API does for the kernels that call it.
DeviceRuntime& device_runtime();

}  // namespace stages::cpu
