#pragma once

#include "stages/runtime/cpu/libraries/blas_call.hpp"

namespace stages::cpu {

// The type of alpha and beta in a general product. Throws LibraryFailure if cuBLAS does not combine
// these types.
cudaDataType scale_type_of(cublasComputeType_t compute, const Operand& a, const Operand& b,
                           const Operand& c);

}  // namespace stages::cpu
