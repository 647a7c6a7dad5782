#include "stages/runtime/cpu/libraries/lt_descriptors.hpp"
#include <cstring>
#include <variant>

namespace stages::cpu {

namespace {

struct LtObjects {
  Handles<cublasLtHandle_t, std::monostate> handles{"handle"};
  Handles<cublasLtMatmulDesc_t, LtProduct> products{"descriptor", cudaErrorInvalidValue};
  Handles<cublasLtMatrixLayout_t, LtLayout> layouts{"layout", cudaErrorInvalidValue};
  Handles<cublasLtMatmulPreference_t, std::monostate> preferences{"preference",
                                                                  cudaErrorInvalidValue};
};

// Never destroyed: the program's own destructors may still call cuBLASLt.
LtObjects& lt_objects() {
  static auto* const objects = new LtObjects;
  return *objects;
}

using Field = std::span<std::byte>;
Field field(auto& member) { return std::as_writable_bytes(std::span(&member, 1)); }

Field attribute_in(LtProduct& product, cublasLtMatmulDescAttributes_t attribute) {
  switch (attribute) {
    case CUBLASLT_MATMUL_DESC_COMPUTE_TYPE:
      return field(product.compute);
    case CUBLASLT_MATMUL_DESC_SCALE_TYPE:
      return field(product.scale_type);
    case CUBLASLT_MATMUL_DESC_POINTER_MODE:
      return field(product.pointer_mode);
    case CUBLASLT_MATMUL_DESC_TRANSA:
      return field(product.of_a);
    case CUBLASLT_MATMUL_DESC_TRANSB:
      return field(product.of_b);
    case CUBLASLT_MATMUL_DESC_EPILOGUE:
      return field(product.epilogue);
    case CUBLASLT_MATMUL_DESC_BIAS_POINTER:
      return field(product.bias);
    case CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE:
      return field(product.bias_type);
    case CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE:
      return field(product.bias_stride);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER:
      return field(product.auxiliary);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE:
      return field(product.auxiliary_type);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD:
      return field(product.auxiliary_leading_dimension);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE:
      return field(product.auxiliary_stride);
    case CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET:
      return field(product.multiprocessors);
    default:
      refuse(fmt::format("the attribute {} of a cuBLASLt product", static_cast<int>(attribute)));
  }
}

Field attribute_in(LtLayout& layout, cublasLtMatrixLayoutAttribute_t attribute) {
  switch (attribute) {
    case CUBLASLT_MATRIX_LAYOUT_TYPE:
      return field(layout.type);
    case CUBLASLT_MATRIX_LAYOUT_ORDER:
      return field(layout.order);
    case CUBLASLT_MATRIX_LAYOUT_ROWS:
      return field(layout.rows);
    case CUBLASLT_MATRIX_LAYOUT_COLS:
      return field(layout.columns);
    case CUBLASLT_MATRIX_LAYOUT_LD:
      return field(layout.leading_dimension);
    case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT:
      return field(layout.count);
    case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET:
      return field(layout.stride);
    default:
      refuse(fmt::format("the attribute {} of a cuBLASLt layout", static_cast<int>(attribute)));
  }
}

void require_size_of(Field attribute, const void* value, size_t bytes) {
  require(value != nullptr);
  if (bytes != attribute.size())
    fail(kBlasInvalid, "The attribute has {} bytes, and the call gives {}.", attribute.size(),
         bytes);
}

void set_field(Field attribute, const void* value, size_t bytes) {
  require_size_of(attribute, value, bytes);
  std::memcpy(attribute.data(), value, bytes);
}

// Without room for the value, the caller only asks for its size.
void get_field(Field attribute, void* value, size_t bytes, size_t* written) {
  if (written != nullptr) *written = attribute.size();
  if (bytes == 0 && written != nullptr) return;
  require_size_of(attribute, value, bytes);
  std::memcpy(value, attribute.data(), bytes);
}

}  // namespace

const LtProduct& lt_product(cublasLtMatmulDesc_t handle) {
  return lt_objects().products.at(handle);
}
const LtLayout& lt_layout(cublasLtMatrixLayout_t handle) { return lt_objects().layouts.at(handle); }

extern "C" {

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return blas_api([&](Context&) { out(handle) = lt_objects().handles.add({}); });
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  return blas_api([&](Context&) { lt_objects().handles.remove(handle); });
}

size_t cublasLtGetCudartVersion() { return cublasGetCudartVersion(); }
const char* cublasLtGetStatusName(cublasStatus_t status) { return cublasGetStatusName(status); }
const char* cublasLtGetStatusString(cublasStatus_t status) { return cublasGetStatusString(status); }

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* product, cublasComputeType_t compute,
                                        cudaDataType scale_type) {
  return blas_api(
      [&](Context&) { out(product) = lt_objects().products.add({compute, scale_type}); });
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t product) {
  return blas_api([&](Context&) {
    if (product != nullptr) lt_objects().products.remove(product);
  });
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t product,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void* value, size_t bytes) {
  return blas_api([&](Context&) {
    set_field(attribute_in(lt_objects().products.at(product), attribute), value, bytes);
  });
}

cublasStatus_t cublasLtMatmulDescGetAttribute(cublasLtMatmulDesc_t product,
                                              cublasLtMatmulDescAttributes_t attribute, void* value,
                                              size_t bytes, size_t* written) {
  return blas_api([&](Context&) {
    get_field(attribute_in(lt_objects().products.at(product), attribute), value, bytes, written);
  });
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type,
                                          uint64_t rows, uint64_t columns,
                                          int64_t leading_dimension) {
  return blas_api([&](Context&) {
    out(layout) = lt_objects().layouts.add({type, rows, columns, leading_dimension});
  });
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  return blas_api([&](Context&) {
    if (layout != nullptr) lt_objects().layouts.remove(layout);
  });
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t attribute,
                                                const void* value, size_t bytes) {
  return blas_api([&](Context&) {
    set_field(attribute_in(lt_objects().layouts.at(layout), attribute), value, bytes);
  });
}

cublasStatus_t cublasLtMatrixLayoutGetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t attribute,
                                                void* value, size_t bytes, size_t* written) {
  return blas_api([&](Context&) {
    get_field(attribute_in(lt_objects().layouts.at(layout), attribute), value, bytes, written);
  });
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return blas_api([&](Context&) { out(preference) = lt_objects().preferences.add({}); });
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return blas_api([&](Context&) {
    if (preference != nullptr) lt_objects().preferences.remove(preference);
  });
}

// Preferences choose among a GPU's algorithms. The CPU device has one, which meets them all.
cublasStatus_t cublasLtMatmulPreferenceSetAttribute(
    cublasLtMatmulPreference_t preference, cublasLtMatmulPreferenceAttributes_t /*attribute*/,
    const void* value, size_t /*bytes*/) {
  return blas_api([&](Context&) {
    lt_objects().preferences.at(preference);
    require(value != nullptr);
  });
}
}

}  // namespace stages::cpu
