// cuBLAS: levels 1 to 3 in float and double, the mixed and batched products, streams and graphs.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "blas.cuh"

#define RESULT(call)                                   \
  MUST(call);                                          \
  std::printf("%s: %.6g %d\n", #call, result, index)

#define LEVELS(T, S, s)                                                                     \
  void levels_##s() {                                                                       \
    Numbers<T> a(1), b(2);                                                                  \
    /* Its diagonal has powers of two, so that dividing by them is exact. */                \
    Array<T> t(kCount, [](size_t i) { return i % 9 == 0 ? 2 : T(scramble(i) % 3) - 1; });   \
    const T two = 2, three = -3, zero = 0;                                                  \
    T result = 0;                                                                           \
    int index = 0;                                                                          \
    RESULT(cublas##S##dot(h, 50, a, 2, b, -3, &result));                                    \
    RESULT(cublas##S##asum(h, 50, a, 2, &result));                                          \
    RESULT(cublas##S##nrm2(h, 50, a, 1, &result));                                          \
    RESULT(cublasI##s##amax(h, 50, a, 3, &index));                                          \
    RESULT(cublasI##s##amin(h, 50, a, 1, &index));                                          \
    RESULT(cublas##S##asum(h, 50, a, -1, &result));                                         \
    RESULT(cublasI##s##amax(h, 0, a, 1, &index));                                           \
    TRY(T, cublas##S##axpy(h, 40, &two, a, -2, c, 3));                                      \
    TRY(T, cublas##S##scal(h, 40, &three, c, 2));                                           \
    TRY(T, cublas##S##scal(h, 40, &three, c, -1));                                          \
    TRY(T, cublas##S##copy(h, 40, a, 0, c, -2));                                            \
    TRY(T, cublas##S##swap(h, 40, c, 1, c + 100, 2));                                       \
    TRY(T, cublas##S##rot(h, 40, c, 1, c + 100, 2, &two, &three));                          \
    TRY(T, cublas##S##gemv(h, N, 7, 5, &two, a, 9, b, 2, &three, c, 1));                    \
    TRY(T, cublas##S##gemv(h, T_, 7, 5, &two, a, 9, b, -1, &zero, c, 3));                   \
    TRY(T, cublas##S##gemvStridedBatched(h, T_, 7, 5, &two, a, 9, 50, b, 1, 8, &three, c, 1, 6, 3)); \
    TRY(T, cublas##S##gbmv(h, N, 7, 6, 2, 1, &two, a, 5, b, 1, &three, c, 1));              \
    TRY(T, cublas##S##gbmv(h, T_, 7, 6, 2, 1, &two, a, 5, b, 1, &three, c, 1));             \
    TRY(T, cublas##S##ger(h, 7, 5, &two, a, 1, b, -2, c, 8));                               \
    TRY(T, cublas##S##symv(h, kLower, 6, &two, a, 7, b, 1, &three, c, 2));                  \
    TRY(T, cublas##S##syr(h, kUpper, 6, &two, a, 2, c, 7));                                 \
    TRY(T, cublas##S##syr2(h, kLower, 6, &two, a, 2, b, 1, c, 7));                          \
    TRY(T, cublas##S##trmv(h, kUpper, T_, kUnit, 6, a, 7, c, 2));                           \
    TRY(T, cublas##S##trsv(h, kLower, N, kNonUnit, 6, t, 8, c, 1));                         \
    TRY(T, cublas##S##trsv(h, kLower, T_, kUnit, 6, t, 8, c, -2));                          \
    TRY(T, cublas##S##gemm(h, N, N, 7, 5, 6, &two, a, 8, b, 9, &three, c, 10));             \
    TRY(T, cublas##S##gemm(h, T_, N, 7, 5, 6, &two, a, 8, b, 9, &zero, c, 7));              \
    TRY(T, cublas##S##gemm(h, C_, T_, 13, 14, 15, &two, a, 16, b, 16, &two, c, 13));        \
    TRY(T, cublas##S##gemm(h, N, N, 7, 5, 0, &two, a, 8, b, 9, &three, c, 10));             \
    TRY(T, cublas##S##gemm(h, N, T_, 7, 5, 6, &zero, a, 8, b, 9, &three, c, 10));           \
    TRY(T, cublas##S##gemmStridedBatched(h, N, T_, 4, 5, 3, &two, a, 4, 20, b, 5, 0, &three, c, 4, 30, 4)); \
    TRY(T, cublas##S##symm(h, kLeft, kUpper, 6, 4, &two, a, 7, b, 6, &three, c, 8));        \
    TRY(T, cublas##S##symm(h, kRight, kLower, 6, 4, &two, a, 7, b, 6, &zero, c, 8));        \
    TRY(T, cublas##S##syrk(h, kLower, N, 6, 4, &two, a, 7, &three, c, 8));                  \
    TRY(T, cublas##S##syrk(h, kUpper, T_, 6, 4, &two, a, 7, &zero, c, 8));                  \
    TRY(T, cublas##S##syr2k(h, kUpper, T_, 6, 4, &two, a, 7, b, 5, &three, c, 8));          \
    TRY(T, cublas##S##trmm(h, kLeft, kLower, T_, kNonUnit, 6, 4, &two, a, 7, b, 6, c, 8));  \
    TRY(T, cublas##S##trmm(h, kRight, kUpper, N, kUnit, 6, 4, &two, a, 7, c, 8, c, 8));     \
    TRY(T, cublas##S##trsm(h, kLeft, kUpper, N, kNonUnit, 6, 4, &two, t, 8, c, 7));         \
    TRY(T, cublas##S##trsm(h, kRight, kUpper, T_, kNonUnit, 6, 4, &two, t, 8, c, 7));       \
    TRY(T, cublas##S##trsm(h, kRight, kLower, T_, kUnit, 6, 4, &two, t, 8, c, 7));          \
    TRY(T, cublas##S##geam(h, T_, N, 6, 4, &two, a, 7, &three, b, 6, c, 8));                \
    TRY(T, cublas##S##geam(h, T_, N, 6, 4, &two, a, 7, &zero, nullptr, 6, c, 8));           \
    TRY(T, cublas##S##dgmm(h, kLeft, 6, 4, a, 7, b, 2, c, 8));                              \
    TRY(T, cublas##S##dgmm(h, kRight, 6, 4, a, 7, b, -1, c, 8));                            \
    const auto spaced = [](T* first) { return [=](size_t i) { return first + 40 * (2 - i); }; }; \
    TRY(T, cublas##S##gemmBatched(h, T_, N, 4, 5, 3, &two, Array<T*>(3, spaced(a)), 4,      \
                                  Array<T*>(3, spaced(b)), 5, &three, Array<T*>(3, spaced(c)), 4, 3)); \
  }
LEVELS(float, S, s)
LEVELS(double, D, d)

void mixed_types() {
  Numbers<half> a(1), b(2);
  Numbers<nv_bfloat16> p(1), q(2);
  Numbers<signed char> i(1), j(2);
  Numbers<float> x(1), y(2);
  const float two = 2, three = -3;
  const half half_two = two, half_three = three;
  const int one = 1;
  const auto algorithm = CUBLAS_GEMM_DEFAULT;
  const auto f16 = CUDA_R_16F, bf16 = CUDA_R_16BF, f32 = CUDA_R_32F, i8 = CUDA_R_8I;
  TRY(half, cublasHgemm(h, N, T_, 7, 5, 6, &half_two, a, 8, b, 8, &half_three, c, 8));
  TRY(half, cublasHgemmStridedBatched(h, N, N, 4, 4, 4, &half_two, a, 4, 16, b, 4, 32, &half_three, c, 4, 16, 3));
  TRY(half, cublasGemmEx(h, T_, N, 7, 5, 6, &half_two, a, f16, 8, b, f16, 8, &half_three, c, f16, 8, CUBLAS_COMPUTE_16F, algorithm));
  TRY(half, cublasGemmEx(h, T_, N, 7, 5, 6, &two, a, f16, 8, b, f16, 8, &three, c, f16, 8, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT_TENSOR_OP));
  TRY(float, cublasGemmEx(h, N, N, 7, 5, 6, &two, a, f16, 8, b, f16, 8, &three, c, f32, 8, f32, algorithm));
  TRY(float, cublasSgemmEx(h, N, N, 7, 5, 6, &two, p, bf16, 8, q, bf16, 8, &three, c, f32, 8));
  TRY(float, cublasGemmEx(h, N, N, 7, 5, 6, &two, x, f32, 8, y, f32, 8, &three, c, f32, 8, CUBLAS_COMPUTE_32F_FAST_TF32, algorithm));
  TRY(int, cublasGemmEx(h, T_, N, 8, 4, 12, &one, i, i8, 12, j, i8, 12, &one, c, CUDA_R_32I, 8, CUBLAS_COMPUTE_32I, algorithm));
  TRY(nv_bfloat16, cublasGemmStridedBatchedEx(h, N, T_, 4, 4, 4, &two, p, bf16, 4, 16, q, bf16, 4, 16, &three, c, bf16, 4, 16, 3, CUBLAS_COMPUTE_32F, algorithm));
  const auto spaced = [](half* first) { return [=](size_t at) { return first + 32 * at; }; };
  TRY(half, cublasGemmBatchedEx(h, N, N, 4, 4, 4, &two, Array<const void*>(2, spaced(a)), f16, 4, Array<const void*>(2, spaced(b)), f16, 4, &three, Array<void*>(2, spaced(c)), f16, 4, 2, CUBLAS_COMPUTE_32F, algorithm));
}

// A factor in device memory is read when the call runs, and one in host memory when it is made.
void streams_and_graphs() {
  Numbers<float> a(1), c(3);
  Array<float> factor(1);
  cudaStream_t stream, set;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamCreate(&stream));
  MUST(cublasSetStream(h, stream));
  MUST(cublasGetStream(h, &set));
  float scale = 2;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  MUST(cublasSscal(h, 8, &scale, c, 1));
  MUST(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE));
  MUST(cublasSdot(h, 4, a, 1, c, 1, factor));
  MUST(cublasSaxpy(h, 8, factor, a, 1, c, 1));
  CHECK(cudaStreamEndCapture(stream, &graph));
  c.print("captured");
  scale = 100;
  CHECK(cudaGraphInstantiate(&executable, graph));
  for (int round = 0; round < 2; ++round) CHECK(cudaGraphLaunch(executable, stream));
  c.print("launched twice");

  cublasPointerMode_t pointers;
  cublasMath_t math;
  MUST(cublasSetMathMode(h, CUBLAS_TF32_TENSOR_OP_MATH));
  MUST(cublasGetPointerMode(h, &pointers));
  MUST(cublasGetMathMode(h, &math));
  std::printf("modes: %d %d %d\n", set == stream, pointers, math);
}

void copies() {
  float host[24] = {};
  for (int i = 0; i < 12; ++i) host[i] = i;
  TRY(float, cublasSetVector(4, sizeof(float), host, 3, c, 2));
  TRY(float, cublasSetMatrix(2, 3, sizeof(float), host, 4, c, 5));
  Numbers<float> a(1);
  MUST(cublasGetVector(3, sizeof(float), a, 5, host, 2));
  MUST(cublasGetMatrixAsync(2, 3, sizeof(float), a, 6, host + 12, 3, nullptr));
  CHECK(cudaDeviceSynchronize());
  show("fetched", host, 24);
}

int main() {
  MUST(cublasCreate(&h));
  levels_s();
  levels_d();
  mixed_types();
  copies();
  streams_and_graphs();
  MUST(cublasDestroy(h));
}
