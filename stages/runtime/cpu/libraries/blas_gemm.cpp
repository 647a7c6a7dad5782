#include "stages/runtime/cpu/libraries/blas_gemm.hpp"
#include <cstring>

namespace stages::cpu {

// The general product C = alpha * A B + beta * C, in all its types, alone or in batches.
namespace {

struct Combination {
  cudaDataType factors;
  cudaDataType result;
  cudaDataType scale;
};

constexpr Combination kCombinations[] = {
    {CUDA_R_16F, CUDA_R_16F, CUDA_R_16F},   {CUDA_R_8I, CUDA_R_32I, CUDA_R_32I},
    {CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F}, {CUDA_R_16F, CUDA_R_16F, CUDA_R_32F},
    {CUDA_R_8I, CUDA_R_32F, CUDA_R_32F},    {CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F},
    {CUDA_R_16F, CUDA_R_32F, CUDA_R_32F},   {CUDA_R_32F, CUDA_R_32F, CUDA_R_32F},
    {CUDA_R_64F, CUDA_R_64F, CUDA_R_64F}};

// One matrix of each product. In a batch they are `stride` elements apart, or else `numbers` is an
// array of pointers in device memory.
struct Batched {
  Numbers numbers;
  int leading_dimension;
  std::optional<s64> stride = 0;

  Operand member(Operand operand, s64 index, CheckedMemory& memory) const {
    if (stride) return operand.moved(index * *stride);
    const Region pointer{.name = operand.name,
                         .address = numbers.address + index * sizeof(u64),
                         .width = sizeof(u64),
                         .alignment = sizeof(u64)};
    std::memcpy(&operand.first.address, memory.read(pointer), sizeof(u64));
    return operand;
  }
};

template <class T>
Batched listed(T* const* pointers, cudaDataType type, int leading_dimension) {
  return {{static_cast<const void*>(pointers), type}, leading_dimension, std::nullopt};
}

struct Gemm {
  cublasOperation_t of_a;
  cublasOperation_t of_b;
  int m;
  int n;
  int k;
  const void* alpha;
  Batched a;
  Batched b;
  const void* beta;
  Batched c;
  cublasComputeType_t compute;
  int count = 1;

  void operator()(const BlasCall& call) const {
    const bool transposes_a = call.transposes(of_a, 1);
    const bool transposes_b = call.transposes(of_b, 2);
    call.size("m", m, 3), call.size("n", n, 4), call.size("k", k, 5);
    const Operand left = call.matrix("A", a.numbers, m, k, a.leading_dimension, 8, transposes_a);
    const Operand right = call.matrix("B", b.numbers, k, n, b.leading_dimension, 10, transposes_b);
    const Operand result = call.matrix("C", c.numbers, m, n, c.leading_dimension, 13);
    call.size("batchCount", count, 14);
    const cudaDataType type = scale_type_of(compute, left, right, result);
    if (m == 0 || n == 0 || count == 0) return;
    call.submit({left, right, result},
                [=, *this, factor = call.scalar("alpha", {alpha, type}),
                 kept = call.scalar("beta", {beta, type})](CheckedMemory& memory) {
                  for (s64 i = 0; i < count; ++i) {
                    accumulate(
                        memory, c.member(result, i, memory), factor,
                        [&] {
                          const View first = a.member(left, i, memory).read(memory);
                          return product_of(first, b.member(right, i, memory).read(memory),
                                            {m, k, n}, type, memory.workers());
                        },
                        kept);
                  }
                });
  }
};

}  // namespace

cudaDataType scale_type_of(cublasComputeType_t compute, const Operand& a, const Operand& b,
                           const Operand& c) {
  const auto is = [&](cublasComputeType_t plain) {
    return compute == plain || compute == plain + 1;
  };  // or pedantic
  const cudaDataType scale = is(CUBLAS_COMPUTE_16F)   ? CUDA_R_16F
                             : is(CUBLAS_COMPUTE_32I) ? CUDA_R_32I
                             : is(CUBLAS_COMPUTE_64F) ? CUDA_R_64F
                                                      : CUDA_R_32F;
  for (const Operand& operand : {a, b, c}) bytes_of(operand.first.type);
  const auto fits = [&](const Combination& one) {
    return one.factors == a.first.type && one.factors == b.first.type &&
           one.result == c.first.type && one.scale == scale;
  };
  if (std::ranges::none_of(kCombinations, fits))
    fail(kBlasNotSupported,
         "cuBLAS does not combine these types. A and B need one type, and C and the computation "
         "must be at least as wide.");
  const auto by_fours = [](const Operand& factor) {
    return std::max(factor.row_step, factor.column_step) % 4 == 0;
  };
  if (scale == CUDA_R_32I && (!by_fours(a) || !by_fours(b)))
    fail(kBlasNotSupported, "The leading dimensions of 8-bit matrices must be multiples of 4.");
  return scale;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define GEMM_START \
  cublasHandle_t h, cublasOperation_t of_a, cublasOperation_t of_b, int m, int n, int k
#define GEMMS(T, plain, S, type, compute)                                                       \
  cublasStatus_t plain(GEMM_START, const T* alpha, const T* a, int lda, const T* b, int ldb,    \
                       const T* beta, T* c, int ldc) {                                          \
    return blas_api(h, Gemm{of_a,                                                               \
                            of_b,                                                               \
                            m,                                                                  \
                            n,                                                                  \
                            k,                                                                  \
                            alpha,                                                              \
                            {{a, type}, lda},                                                   \
                            {{b, type}, ldb},                                                   \
                            beta,                                                               \
                            {{c, type}, ldc},                                                   \
                            compute});                                                          \
  }                                                                                             \
  cublasStatus_t cublas##S##gemmBatched(GEMM_START, const T* alpha, const T* const* a, int lda, \
                                        const T* const* b, int ldb, const T* beta, T* const* c, \
                                        int ldc, int count) {                                   \
    return blas_api(h, Gemm{of_a, of_b, m, n, k, alpha, listed(a, type, lda),                   \
                            listed(b, type, ldb), beta, listed(c, type, ldc), compute, count}); \
  }                                                                                             \
  cublasStatus_t cublas##S##gemmStridedBatched(                                                 \
      GEMM_START, const T* alpha, const T* a, int lda, long long stride_a, const T* b, int ldb, \
      long long stride_b, const T* beta, T* c, int ldc, long long stride_c, int count) {        \
    return blas_api(h, Gemm{of_a,                                                               \
                            of_b,                                                               \
                            m,                                                                  \
                            n,                                                                  \
                            k,                                                                  \
                            alpha,                                                              \
                            {{a, type}, lda, stride_a},                                         \
                            {{b, type}, ldb, stride_b},                                         \
                            beta,                                                               \
                            {{c, type}, ldc, stride_c},                                         \
                            compute,                                                            \
                            count});                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

GEMMS(__half, cublasHgemm, H, CUDA_R_16F, CUBLAS_COMPUTE_16F)
GEMMS(float, cublasSgemm_v2, S, CUDA_R_32F, CUBLAS_COMPUTE_32F)
GEMMS(double, cublasDgemm_v2, D, CUDA_R_64F, CUBLAS_COMPUTE_64F)

cublasStatus_t cublasSgemmEx(GEMM_START, const float* alpha, const void* a, cudaDataType a_type,
                             int lda, const void* b, cudaDataType b_type, int ldb,
                             const float* beta, void* c, cudaDataType c_type, int ldc) {
  return blas_api(h, Gemm{of_a,
                          of_b,
                          m,
                          n,
                          k,
                          alpha,
                          {{a, a_type}, lda},
                          {{b, b_type}, ldb},
                          beta,
                          {{c, c_type}, ldc},
                          CUBLAS_COMPUTE_32F});
}

cublasStatus_t cublasGemmEx(GEMM_START, const void* alpha, const void* a, cudaDataType a_type,
                            int lda, const void* b, cudaDataType b_type, int ldb, const void* beta,
                            void* c, cudaDataType c_type, int ldc, cublasComputeType_t compute,
                            cublasGemmAlgo_t /*algorithm*/) {
  return blas_api(h, Gemm{of_a,
                          of_b,
                          m,
                          n,
                          k,
                          alpha,
                          {{a, a_type}, lda},
                          {{b, b_type}, ldb},
                          beta,
                          {{c, c_type}, ldc},
                          compute});
}

cublasStatus_t cublasGemmBatchedEx(GEMM_START, const void* alpha, const void* const* a,
                                   cudaDataType a_type, int lda, const void* const* b,
                                   cudaDataType b_type, int ldb, const void* beta, void* const* c,
                                   cudaDataType c_type, int ldc, int count,
                                   cublasComputeType_t compute, cublasGemmAlgo_t /*algorithm*/) {
  return blas_api(h, Gemm{of_a, of_b, m, n, k, alpha, listed(a, a_type, lda),
                          listed(b, b_type, ldb), beta, listed(c, c_type, ldc), compute, count});
}

cublasStatus_t cublasGemmStridedBatchedEx(GEMM_START, const void* alpha, const void* a,
                                          cudaDataType a_type, int lda, long long stride_a,
                                          const void* b, cudaDataType b_type, int ldb,
                                          long long stride_b, const void* beta, void* c,
                                          cudaDataType c_type, int ldc, long long stride_c,
                                          int count, cublasComputeType_t compute,
                                          cublasGemmAlgo_t /*algorithm*/) {
  return blas_api(h, Gemm{of_a,
                          of_b,
                          m,
                          n,
                          k,
                          alpha,
                          {{a, a_type}, lda, stride_a},
                          {{b, b_type}, ldb, stride_b},
                          beta,
                          {{c, c_type}, ldc, stride_c},
                          compute,
                          count});
}
}

}  // namespace stages::cpu
