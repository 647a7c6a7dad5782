#pragma once

#include <cublasLt.h>
#include "stages/runtime/cpu/libraries/blas_call.hpp"

namespace stages::cpu {

// What a program tells cuBLASLt about a product and its matrices.

struct LtProduct {
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  cudaDataType scale_type{};
  cublasLtPointerMode_t pointer_mode = CUBLASLT_POINTER_MODE_HOST;
  cublasOperation_t of_a = CUBLAS_OP_N;
  cublasOperation_t of_b = CUBLAS_OP_N;
  cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void* bias = nullptr;
  s32 bias_type = -1;  // that of the result
  s64 bias_stride = 0;
  const void* auxiliary = nullptr;
  s32 auxiliary_type = -1;
  s64 auxiliary_leading_dimension = 0;
  s64 auxiliary_stride = 0;
  s32 multiprocessors = 0;  // only a hint
};

struct LtLayout {
  cudaDataType type{};
  u64 rows = 0;
  u64 columns = 0;
  s64 leading_dimension = 0;
  cublasLtOrder_t order = CUBLASLT_ORDER_COL;
  s32 count = 1;
  s64 stride = 0;
};

const LtProduct& lt_product(cublasLtMatmulDesc_t handle);
const LtLayout& lt_layout(cublasLtMatrixLayout_t handle);

}  // namespace stages::cpu
