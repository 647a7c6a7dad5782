// The status that cuBLAS gives for bad arguments.

#include "blas.cuh"

int main() {
  Numbers<float> a(1), b(2), c(3);
  const float one = 1;
  float result = 5;
  const auto f16 = CUDA_R_16F, f32 = CUDA_R_32F;
  const auto algorithm = CUBLAS_GEMM_DEFAULT;
  MUST(cublasCreate(&h));
  STATUS(cublasSgemm(h, cublasOperation_t(7), N, 4, 4, 4, &one, a, 4, b, 4, &one, c, 4));
  STATUS(cublasSgemm(h, N, N, -1, 4, 4, &one, a, 4, b, 4, &one, c, 4));
  STATUS(cublasSgemm(h, N, N, 4, 4, -1, &one, a, 4, b, 4, &one, c, 4));
  STATUS(cublasSgemm(h, N, N, 0, 4, 4, &one, a, 4, b, 4, &one, c, 4));
  STATUS(cublasSgemm(h, N, N, 0, 4, 4, &one, a, 0, b, 4, &one, c, 0));
  STATUS(cublasSgemm(h, N, N, 4, 3, 2, &one, a, 3, b, 4, &one, c, 4));
  STATUS(cublasSgemm(h, T_, N, 4, 3, 2, &one, a, 2, b, 2, &one, c, 4));
  STATUS(cublasSgemm(h, N, T_, 4, 3, 2, &one, a, 4, b, 2, &one, c, 4));
  STATUS(cublasSgemm(h, N, N, 4, 3, 2, &one, a, 4, b, 2, &one, c, 3));
  STATUS(cublasSgemmStridedBatched(h, N, N, 4, 4, 4, &one, a, 4, 16, b, 4, 16, &one, c, 4, 16, -1));
  STATUS(cublasSgemmStridedBatched(h, N, N, 4, 4, 4, &one, a, 4, 16, b, 4, 16, &one, c, 4, 16, 0));
  STATUS(cublasGemmEx(h, N, N, 4, 4, 4, &one, a, f16, 4, b, f32, 4, &one, c, f32, 4, CUBLAS_COMPUTE_32F, algorithm));
  STATUS(cublasGemmEx(h, N, N, 4, 4, 4, &one, a, f32, 4, b, f32, 4, &one, c, f16, 4, CUBLAS_COMPUTE_32F, algorithm));
  STATUS(cublasGemmEx(h, N, N, 4, 4, 4, &one, a, f16, 4, b, f16, 4, &one, c, f32, 4, CUBLAS_COMPUTE_16F, algorithm));
  STATUS(cublasGemmEx(h, N, N, 4, 4, 4, &one, a, f16, 4, b, f16, 4, &one, c, f16, 4, CUBLAS_COMPUTE_32F_FAST_TF32, algorithm));
  STATUS(cublasGemmEx(h, T_, N, 4, 4, 3, &one, a, CUDA_R_8I, 3, b, CUDA_R_8I, 3, &one, c, CUDA_R_32I, 4, CUBLAS_COMPUTE_32I, algorithm));
  STATUS(cublasSgemv(h, N, 4, 4, &one, a, 3, b, 1, &one, c, 1));
  STATUS(cublasSgemv(h, N, 4, 4, &one, a, 4, b, 0, &one, c, 1));
  STATUS(cublasSgemv(h, N, 4, -4, &one, a, 4, b, 1, &one, c, 1));
  STATUS(cublasSgbmv(h, N, 4, 4, 1, 1, &one, a, 2, b, 1, &one, c, 1));
  STATUS(cublasSger(h, 4, 4, &one, a, 1, b, 1, c, 3));
  STATUS(cublasSsymv(h, cublasFillMode_t(7), 4, &one, a, 4, b, 1, &one, c, 1));
  STATUS(cublasStrsv(h, kLower, N, cublasDiagType_t(7), 4, a, 4, c, 1));
  STATUS(cublasStrsm(h, kRight, kLower, N, kUnit, 2, 4, &one, a, 3, c, 2));
  STATUS(cublasSsyrk(h, kLower, T_, 2, 4, &one, a, 3, &one, c, 2));
  STATUS(cublasSgeam(h, T_, N, 4, 4, &one, c, 4, &one, b, 4, c, 4));
  STATUS(cublasSgeam(h, N, N, 4, 4, &one, c, 4, &one, b, 4, c, 4));
  STATUS(cublasSaxpy(h, -1, &one, a, 1, c, 1));
  STATUS(cublasSdot(h, -1, a, 1, b, 1, &result));
  STATUS(cublasSetVector(4, 4, &one, 0, c, 1));
  STATUS(cublasSetVector(4, 0, &one, 1, c, 1));
  STATUS(cublasSetVector(1, 4, &one, 1, nullptr, 1));
  STATUS(cublasSetMatrix(-1, 1, 4, &one, 1, c, 1));
  STATUS(cublasSetPointerMode(h, cublasPointerMode_t(7)));
  STATUS(cublasSetMathMode(h, cublasMath_t(7)));
  std::printf("%g\n", result);
  for (const int status : {0, 1, 3, 7, 8, 11, 13, 14, 15, 16, 99}) {
    std::printf("%s: %s\n", cublasGetStatusName(cublasStatus_t(status)),
                cublasGetStatusString(cublasStatus_t(status)));
  }
  cudaGetLastError();

  // A matrix in host memory is noticed only when the call runs, so its status depends on timing.
  cublasSgemm(h, N, N, 1, 1, 1, &one, &result, 1, b, 1, &one, c, 1);
  REPORT(cudaDeviceSynchronize());
}
