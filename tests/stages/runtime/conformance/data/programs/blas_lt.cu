// cuBLASLt's matmul: layouts, batches and epilogues.

#include <cublasLt.h>
#include <cuda_bf16.h>

#include "blas.cuh"

cublasLtHandle_t lt;
constexpr int m = 8, n = 8, k = 16;

template <class Value>
void set(cublasLtMatmulDesc_t product, cublasLtMatmulDescAttributes_t attribute, Value value) {
  MUST(cublasLtMatmulDescSetAttribute(product, attribute, &value, sizeof value));
}

template <class Value>
void set(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute, Value value) {
  MUST(cublasLtMatrixLayoutSetAttribute(layout, attribute, &value, sizeof value));
}

template <class T>
void print_some(Numbers<T>& numbers, double bound) {
  const T* const values = numbers.fetch();
  for (int i = 0; i < 2 * m * n; i += i < m ? 1 : 13) print_near(float(values[i]) + 0.0F, bound);
  std::printf(" ;");
}

template <class T>
void multiply(cudaDataType type, cublasLtEpilogue_t epilogue, bool by_rows = false, int batch = 1) {
  Numbers<T> a(1), b(2), c(3), d(4), bias(5), auxiliary(6);
  Array<char> workspace(1 << 22);
  const bool of_gradient = epilogue == CUBLASLT_EPILOGUE_BGRADA || epilogue == CUBLASLT_EPILOGUE_BGRADB;
  cublasLtMatmulDesc_t product;
  MUST(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  set(product, of_gradient ? CUBLASLT_MATMUL_DESC_TRANSB : CUBLASLT_MATMUL_DESC_TRANSA, T_);
  set(product, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
  if (of_gradient || epilogue == CUBLASLT_EPILOGUE_DGELU_BGRAD || (epilogue & CUBLASLT_EPILOGUE_BIAS))
    set(product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, static_cast<T*>(bias));
  if (epilogue >= CUBLASLT_EPILOGUE_GELU_AUX && !of_gradient) {
    set(product, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, static_cast<T*>(auxiliary));
    set(product, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t{m});
  }
  cublasLtMatrixLayout_t layouts[3];
  for (int i = 0; i < 3; ++i) {
    const int rows = i == 2 || of_gradient ? m : k, columns = i < 2 && of_gradient ? k : n;
    MUST(cublasLtMatrixLayoutCreate(&layouts[i], type, rows, columns, by_rows ? columns : rows));
    if (by_rows) set(layouts[i], CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW);
    set(layouts[i], CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batch);
    set(layouts[i], CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{rows * columns});
  }
  cublasLtMatmulPreference_t preference;
  const size_t room = 1 << 22;
  MUST(cublasLtMatmulPreferenceCreate(&preference));
  MUST(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &room, sizeof room));
  cublasLtMatmulHeuristicResult_t best;
  int found = 0;
  const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
      lt, product, layouts[0], layouts[1], layouts[2], layouts[2], preference, 1, &best, &found);
  std::printf("type %d, epilogue %d, %d %d: %s %d", type, epilogue, by_rows, batch, cublasGetStatusName(status), found);
  if (found > 0) {
    const float alpha = 0.0625F, beta = of_gradient ? 0 : 0.5F;
    std::printf(" %d", cublasLtMatmul(lt, product, &alpha, a, layouts[0], b, layouts[1], &beta, c,
                                      layouts[2], d, layouts[2], &best.algo, workspace, room, nullptr));
    // A GPU approximates the tanh in GELU.
    for (Numbers<T>* result : {&d, &bias, &auxiliary}) print_some(*result, sizeof(T) == 4 ? 2e-3 : 0.07);
  }
  std::printf("\n");
  MUST(cublasLtMatmulPreferenceDestroy(preference));
  MUST(cublasLtMatmulDescDestroy(product));
  for (const auto layout : layouts) MUST(cublasLtMatrixLayoutDestroy(layout));
}

void mistakes() {
  Numbers<float> a(1), c(3);
  const float one = 1;
  const char small = 0;
  cublasLtMatmulDesc_t product;
  cublasLtMatrixLayout_t square, tall, narrow;
  MUST(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  MUST(cublasLtMatrixLayoutCreate(&square, CUDA_R_32F, 4, 4, 4));
  MUST(cublasLtMatrixLayoutCreate(&tall, CUDA_R_32F, 8, 4, 8));
  STATUS(cublasLtMatrixLayoutCreate(&narrow, CUDA_R_32F, 4, 4, 3));
  STATUS(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA, &small, 1));
  const auto with = [&](cublasLtMatrixLayout_t second) {
    return cublasLtMatmul(lt, product, &one, a, square, a, second, &one, c, square, c, square, nullptr, nullptr, 0, nullptr);
  };
  STATUS(with(square));
  c.print("in place, without an algorithm");
  STATUS(with(tall));
  STATUS(with(narrow));
  set(product, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  STATUS(with(square));
  int epilogue = 0;
  size_t written = 0;
  MUST(cublasLtMatmulDescGetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue, &written));
  std::printf("read back: %d %zu\n", epilogue, written);
}

int main() {
  MUST(cublasLtCreate(&lt));
  for (const auto epilogue :
       {CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU,
        CUBLASLT_EPILOGUE_RELU_BIAS, CUBLASLT_EPILOGUE_GELU, CUBLASLT_EPILOGUE_GELU_BIAS,
        CUBLASLT_EPILOGUE_GELU_AUX, CUBLASLT_EPILOGUE_GELU_AUX_BIAS, CUBLASLT_EPILOGUE_DGELU,
        CUBLASLT_EPILOGUE_DGELU_BGRAD, CUBLASLT_EPILOGUE_BGRADA, CUBLASLT_EPILOGUE_BGRADB}) {
    multiply<float>(CUDA_R_32F, epilogue);
    multiply<nv_bfloat16>(CUDA_R_16BF, epilogue);
  }
  multiply<float>(CUDA_R_32F, CUBLASLT_EPILOGUE_DEFAULT, true);
  multiply<float>(CUDA_R_32F, CUBLASLT_EPILOGUE_BIAS, true);
  multiply<float>(CUDA_R_32F, CUBLASLT_EPILOGUE_BIAS, false, 2);
  mistakes();
  MUST(cublasLtDestroy(lt));
}
