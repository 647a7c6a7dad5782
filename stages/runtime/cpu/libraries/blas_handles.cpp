#include "stages/runtime/cpu/cudart/transfer.hpp"
#include "stages/runtime/cpu/libraries/blas_call.hpp"

namespace stages::cpu {

// cuBLAS's handles, its status texts, and its functions that copy.
namespace {

constexpr std::pair<Status, const char*> kStatusTexts[] = {
    {STATUS_OF(CUBLAS_STATUS_SUCCESS), "success"},
    {STATUS_OF(CUBLAS_STATUS_NOT_INITIALIZED), "the library was not initialized"},
    {STATUS_OF(CUBLAS_STATUS_ALLOC_FAILED), "the resource allocation failed"},
    {kBlasInvalid, "an unsupported value or parameter was passed to the function"},
    {STATUS_OF(CUBLAS_STATUS_ARCH_MISMATCH),
     "the function requires an architectural feature absent from the device"},
    {STATUS_OF(CUBLAS_STATUS_MAPPING_ERROR), "an access to GPU memory space failed"},
    {STATUS_OF(CUBLAS_STATUS_EXECUTION_FAILED), "the function failed to launch on the GPU"},
    {STATUS_OF(CUBLAS_STATUS_INTERNAL_ERROR), "an internal operation failed"},
    {kBlasNotSupported, "the requested functionality is not supported"},
    {STATUS_OF(CUBLAS_STATUS_LICENSE_ERROR), "the license check failed"}};

const char* status_text(cublasStatus_t status, bool as_name) {
  for (const auto& [known, description] : kStatusTexts) {
    if (known.code == status)
      return as_name ? known.name.data()
                     : description;  // NOLINT(bugprone-suspicious-stringview-data-usage): a literal
  }
  return "unrecognized status";
}

// A vector is a matrix of one row.
Body copy_matrix(int rows, int columns, int element_bytes, const void* from, int from_step,
                 void* to, int to_step, cudaMemcpyKind kind, Ordering ordering) {
  return [=](Context& state) {
    if (rows < 0 || columns < 0 || element_bytes <= 0 || from_step <= 0 || to_step <= 0)
      fail(kBlasInvalid,
           "The counts may not be negative. The element's size and both strides must be positive.");
    const u64 bytes = element_bytes;
    const bool has_gaps = from_step != rows || to_step != rows;
    const cudaExtent extent = has_gaps ? cudaExtent{rows * bytes, u64(columns), 1}
                                       : cudaExtent{rows * bytes * columns, 1, 1};
    try {
      copy(state, {address_of(to), to_step * bytes}, {address_of(from), from_step * bytes}, extent,
           kind, ordering);
    } catch (const Failure& failure) {
      if (failure.error == state.sticky_error) throw;
      throw LibraryFailure{STATUS_OF(CUBLAS_STATUS_MAPPING_ERROR), failure.reason};
    }
  };
}

}  // namespace

#define BLAS_COPIES(direction, kind)                                                              \
  cublasStatus_t cublas##direction##Vector(int n, int bytes, const void* x, int incx, void* y,    \
                                           int incy) {                                            \
    return blas_api(copy_matrix(1, n, bytes, x, incx, y, incy, kind, kBlocking));                 \
  }                                                                                               \
  cublasStatus_t cublas##direction##VectorAsync(int n, int bytes, const void* x, int incx,        \
                                                void* y, int incy, cudaStream_t stream) {         \
    return blas_api(copy_matrix(1, n, bytes, x, incx, y, incy, kind, stream));                    \
  }                                                                                               \
  cublasStatus_t cublas##direction##Matrix(int rows, int columns, int bytes, const void* a,       \
                                           int lda, void* b, int ldb) {                           \
    return blas_api(copy_matrix(rows, columns, bytes, a, lda, b, ldb, kind, kBlocking));          \
  }                                                                                               \
  cublasStatus_t cublas##direction##MatrixAsync(int rows, int columns, int bytes, const void* a,  \
                                                int lda, void* b, int ldb, cudaStream_t stream) { \
    return blas_api(copy_matrix(rows, columns, bytes, a, lda, b, ldb, kind, stream));             \
  }

extern "C" {

BLAS_COPIES(Set, cudaMemcpyHostToDevice)
BLAS_COPIES(Get, cudaMemcpyDeviceToHost)

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  return blas_api([&](Context& state) {
    state.captures.allow_unsafe_call();
    out(handle) = blas_handles().add({});
  });
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  return blas_api([&](Context& state) {
    blas_handles().remove(handle);
    state.synchronise_all();
  });
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  return blas_api([&](Context&) { blas_handles().at(handle).stream = stream; });
}

cublasStatus_t cublasGetStream_v2(cublasHandle_t handle, cudaStream_t* stream) {
  return blas_api([&](Context&) { out(stream) = blas_handles().at(handle).stream; });
}

cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode) {
  return blas_api([&](Context&) {
    require(static_cast<unsigned>(mode) <= CUBLAS_POINTER_MODE_DEVICE);
    blas_handles().at(handle).pointer_mode = mode;
  });
}

cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t* mode) {
  return blas_api([&](Context&) { out(mode) = blas_handles().at(handle).pointer_mode; });
}

// The other modes allow a GPU to be less exact, and never require it.
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return blas_api([&](Context&) { blas_handles().at(handle).math_mode = mode; });
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  return blas_api([&](Context&) { out(mode) = blas_handles().at(handle).math_mode; });
}

cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode) {
  return blas_api([&](Context&) { blas_handles().at(handle).atomics_mode = mode; });
}

cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t* mode) {
  return blas_api([&](Context&) { out(mode) = blas_handles().at(handle).atomics_mode; });
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, size_t /*bytes*/) {
  return blas_api([&](Context&) {
    blas_handles().at(handle);
    if (address_of(workspace) % 256 != 0)
      fail(kBlasInvalid, "The workspace's address must be a multiple of 256.");
  });
}

// cuBLAS has the version of the toolkit that it comes with.
cublasStatus_t cublasGetVersion_v2(cublasHandle_t /*handle*/, int* version) {
  return blas_api([&](Context& state) {
    const int toolkit = state.registry.index.toolkit();
    out(version) = toolkit / 1000 * 10000 + toolkit % 1000 * 10;
  });
}

size_t cublasGetCudartVersion() { return context().registry.index.toolkit(); }
const char* cublasGetStatusName(cublasStatus_t status) { return status_text(status, true); }
const char* cublasGetStatusString(cublasStatus_t status) { return status_text(status, false); }
}

}  // namespace stages::cpu
