#pragma once

#include <cuda_runtime_api.h>
#include "stages/model/card.hpp"

namespace stages::cpu {

struct Registry;

inline constexpr int kGreatestStreamPriority = -5;  // and the least is 0

// The device is the card that --gpu-model chose. Without that option it has the limits of the
// newest architecture that the program was built for, and the size of a card of that time. Settled
// at the first call.
const Card& device_card(const Registry& registry);
int device_attribute(const Registry& registry, cudaDeviceAttr attribute);
const cudaDeviceProp& device_properties(const Registry& registry);

}  // namespace stages::cpu
