#pragma once

#include <cublas_v2.h>
#include "stages/runtime/cpu/libraries/library_call.hpp"
#include "stages/runtime/cpu/libraries/matrix_algebra.hpp"

namespace stages::cpu {

struct BlasHandle {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomics_mode = CUBLAS_ATOMICS_NOT_ALLOWED;
};

Handles<cublasHandle_t, BlasHandle>& blas_handles();

inline constexpr Status kBlasInvalid = STATUS_OF(CUBLAS_STATUS_INVALID_VALUE);
inline constexpr Status kBlasNotSupported = STATUS_OF(CUBLAS_STATUS_NOT_SUPPORTED);

// One call of a cuBLAS routine. Its arguments are read in order, and each is checked. A `position`
// is the argument's number in the reference BLAS, which cuBLAS prints for a bad one. It is 0 in the
// routines that print nothing.
class BlasCall {
 public:
  BlasCall(Context& state, const BlasHandle& handle) : state_(state), handle_(handle) {}

  Scalar scalar(std::string_view name, Numbers numbers) const;
  void size(std::string_view name, s64 value, int position) const;
  void increment(std::string_view name, s64 value, int position) const;
  bool transposes(cublasOperation_t operation, int position) const;
  Part part(cublasFillMode_t fill, int position) const;
  bool is_left(cublasSideMode_t side, int position) const;
  bool is_unit(cublasDiagType_t diagonal, int position) const;
  // `rows` and `columns` are those of the result, which may be the transpose of what is stored.
  Operand matrix(std::string_view name, Numbers numbers, s64 rows, s64 columns,
                 s64 leading_dimension, int position, bool transposed = false) const;

  void submit(std::initializer_list<Operand> operands,
              std::function<void(CheckedMemory&)> run) const;
  // For a routine that computes one number. The host waits for it, unless it goes to device memory.
  void submit_for(Numbers result, std::initializer_list<Operand> operands,
                  std::function<f64(CheckedMemory&)> compute) const;

 private:
  void check(bool valid, int position, const std::function<std::string()>& reason) const;

  Context& state_;
  BlasHandle handle_;
};

cublasStatus_t blas_api(const Body& body, Origin origin = {std::source_location::current(),
                                                           __builtin_return_address(0)});

using BlasRoutine = std::function<void(const BlasCall&)>;
cublasStatus_t blas_api(cublasHandle_t handle, const BlasRoutine& routine,
                        Origin origin = {std::source_location::current(),
                                         __builtin_return_address(0)});

}  // namespace stages::cpu
