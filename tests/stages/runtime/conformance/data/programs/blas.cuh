// What the cuBLAS programs share. Their numbers are small integers, so that sums are exact in any
// order.
#pragma once

#include <cublas_v2.h>

#include "support.cuh"

#define STATUS(call) std::printf("%s: %s\n", #call, cublasGetStatusName(call))

#define MUST(call)                                                           \
  do {                                                                       \
    const cublasStatus_t status_ = (call);                                   \
    if (status_ == CUBLAS_STATUS_SUCCESS) break;                             \
    std::printf("%s failed with %s\n", #call, cublasGetStatusName(status_)); \
    std::exit(1);                                                            \
  } while (false)

constexpr int kCount = 256;

template <class T>
struct Numbers : Array<T> {
  explicit Numbers(unsigned seed)
      : Array<T>(kCount, [=](size_t i) { return T(float(scramble(seed * kCount + i) % 9) - 4); }) {}

  // Adding 0 makes -0 into 0, whose sign depends on the order of a sum.
  void print(const char* label) {
    float values[kCount];
    const T* const fetched = this->fetch();
    for (int i = 0; i < kCount; ++i) values[i] = float(fetched[i]) + 0.0F;
    std::printf("%s: %g %g %g, digest %08x\n", label, values[0], values[1], values[2],
                digest_of(values, kCount));
  }
};

// Makes a call that changes `c`, which starts the same each time.
#define TRY(T, call)     \
  do {                   \
    Numbers<T> c(3);     \
    MUST(call);          \
    c.print(#call);      \
  } while (false)

inline cublasHandle_t h;
constexpr cublasOperation_t N = CUBLAS_OP_N, T_ = CUBLAS_OP_T, C_ = CUBLAS_OP_C;
constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER, kUpper = CUBLAS_FILL_MODE_UPPER;
constexpr cublasSideMode_t kLeft = CUBLAS_SIDE_LEFT, kRight = CUBLAS_SIDE_RIGHT;
constexpr cublasDiagType_t kUnit = CUBLAS_DIAG_UNIT, kNonUnit = CUBLAS_DIAG_NON_UNIT;
