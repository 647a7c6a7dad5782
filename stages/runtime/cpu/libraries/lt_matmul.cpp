#include <cmath>
#include <numbers>
#include "stages/runtime/cpu/libraries/blas_gemm.hpp"
#include "stages/runtime/cpu/libraries/lt_descriptors.hpp"

namespace stages::cpu {

// cuBLASLt's D = epilogue(alpha * A B + beta * C).
namespace {

enum class Activation { None, Relu, Gelu, GeluGradient };
enum class Bias { None, Added, SumOfD, SumOfA, SumOfB };

struct Epilogue {
  cublasLtEpilogue_t name;
  Activation activation;
  Bias bias;
  bool saves_input = false;  // of the activation, in the auxiliary matrix

  bool has_auxiliary() const { return saves_input || activation == Activation::GeluGradient; }
};

constexpr Epilogue kEpilogues[] = {
    {CUBLASLT_EPILOGUE_DEFAULT, Activation::None, Bias::None},
    {CUBLASLT_EPILOGUE_BIAS, Activation::None, Bias::Added},
    {CUBLASLT_EPILOGUE_RELU, Activation::Relu, Bias::None},
    {CUBLASLT_EPILOGUE_RELU_BIAS, Activation::Relu, Bias::Added},
    {CUBLASLT_EPILOGUE_GELU, Activation::Gelu, Bias::None},
    {CUBLASLT_EPILOGUE_GELU_BIAS, Activation::Gelu, Bias::Added},
    {CUBLASLT_EPILOGUE_GELU_AUX, Activation::Gelu, Bias::None, true},
    {CUBLASLT_EPILOGUE_GELU_AUX_BIAS, Activation::Gelu, Bias::Added, true},
    {CUBLASLT_EPILOGUE_DGELU, Activation::GeluGradient, Bias::None},
    {CUBLASLT_EPILOGUE_DGELU_BGRAD, Activation::GeluGradient, Bias::SumOfD},
    {CUBLASLT_EPILOGUE_BGRADA, Activation::None, Bias::SumOfA},
    {CUBLASLT_EPILOGUE_BGRADB, Activation::None, Bias::SumOfB}};

// cuBLASLt uses the form with tanh.
f64 gelu(f64 x, bool derivative) {
  constexpr f64 kScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr f64 kCubic = 0.044715;
  const f64 t = std::tanh(kScale * (x + kCubic * x * x * x));
  return derivative ? (1 + t + x * (1 - t * t) * kScale * (1 + 3 * kCubic * x * x)) / 2
                    : x * (1 + t) / 2;
}

// A matrix of each product in a batch.
struct Series {
  Operand first;
  s64 stride = 0;

  Operand operator[](s64 index) const { return first.moved(index * stride); }
};

Series series_of(std::string_view name, const void* pointer, cublasLtMatrixLayout_t handle,
                 cublasOperation_t operation = CUBLAS_OP_N) {
  const LtLayout& layout = lt_layout(handle);
  if (layout.order > CUBLASLT_ORDER_ROW) refuse("the tiled layouts of cuBLASLt");
  const bool by_rows = layout.order == CUBLASLT_ORDER_ROW;
  const auto length = static_cast<s64>(by_rows ? layout.columns : layout.rows);
  const auto lines = static_cast<s64>(by_rows ? layout.rows : layout.columns);
  if (layout.leading_dimension < length)
    fail(kBlasInvalid, "The leading dimension of {} is {}, and must be at least {}.", name,
         layout.leading_dimension, length);
  const Operand stored =
      Operand::matrix(name, {pointer, layout.type}, length, lines, layout.leading_dimension);
  return {by_rows != (operation != CUBLAS_OP_N) ? stored.transposed() : stored, layout.stride};
}

void sum_rows(const Entries& entries, s64 columns, const Operand& sums, CheckedMemory& memory) {
  const View view = sums.write(memory);
  for (s64 row = 0; row < sums.rows; ++row) {
    f64 sum = 0;
    for (s64 column = 0; column < columns; ++column) sum += entries(row, column);
    view.set(row, 0, sum);
  }
}

using Layouts = std::array<cublasLtMatrixLayout_t, 4>;

struct Matmul {
  Matmul(const LtProduct& product, Layouts layouts, std::array<const void*, 4> data)
      : a(series_of("A", data[0], layouts[0], product.of_a)),
        b(series_of("B", data[1], layouts[1], product.of_b)),
        c(series_of("C", data[2], layouts[2])),
        d(series_of("D", data[3], layouts[3])),
        count(lt_layout(layouts[3]).count),
        type(scale_type_of(product.compute, a.first, b.first, d.first)) {
    const s64 m = d.first.rows;
    const s64 n = d.first.columns;
    if (a.first.rows != m || b.first.columns != n || a.first.columns != b.first.rows ||
        c.first.rows != m || c.first.columns != n) {
      fail(kBlasInvalid,
           "The shapes do not fit. After transposing, A is {} x {}, B is {} x {}, C is {} x {} and "
           "D is {} x {}.",
           a.first.rows, a.first.columns, b.first.rows, b.first.columns, c.first.rows,
           c.first.columns, m, n);
    }
    const Epilogue* const known = std::ranges::find(kEpilogues, product.epilogue, &Epilogue::name);
    if (known == std::end(kEpilogues))
      refuse(fmt::format("the epilogue {} of cuBLASLt", static_cast<int>(product.epilogue)));
    if (product.pointer_mode > CUBLASLT_POINTER_MODE_DEVICE)
      refuse("vectors of factors in cuBLASLt");
    epilogue = *known;
    if (epilogue.bias != Bias::None && lt_layout(layouts[3]).order == CUBLASLT_ORDER_ROW)
      fail(kBlasNotSupported, "A bias needs a D that is stored column by column.");
    const auto type_or_default = [&](s32 given) {
      return given < 0 ? d.first.first.type : static_cast<cudaDataType>(given);
    };
    bias = {Operand::vector("bias", {product.bias, type_or_default(product.bias_type)},
                            epilogue.bias == Bias::SumOfB ? n : m, 1),
            product.bias_stride};
    auxiliary = {
        Operand::matrix("auxiliary", {product.auxiliary, type_or_default(product.auxiliary_type)},
                        m, n, product.auxiliary_leading_dimension),
        product.auxiliary_stride};
  }

  void run(s64 index, f64 alpha, f64 beta, CheckedMemory& memory) const {
    const ProductSize size{a.first.rows, a.first.columns, b.first.columns};
    const View left = a[index].read(memory);
    const View right = b[index].read(memory);
    const Entries product = product_of(left, right, size, type, memory.workers());
    const View old = beta != 0 ? c[index].read(memory) : View();
    const View added = epilogue.bias == Bias::Added ? bias[index].read(memory) : View();
    const View inputs = epilogue.saves_input       ? auxiliary[index].write(memory)
                        : epilogue.has_auxiliary() ? auxiliary[index].read(memory)
                                                   : View();
    const View result = d[index].write(memory);
    std::vector<f64> row_sums(size.rows);
    for (s64 j = 0; j < size.columns; ++j) {
      for (s64 i = 0; i < size.rows; ++i) {
        f64 value = alpha * product(i, j) + (beta != 0 ? beta * old(i, j) : 0) +
                    (epilogue.bias == Bias::Added ? added(i) : 0);
        if (epilogue.saves_input) inputs.set(i, j, value);
        if (epilogue.activation == Activation::Relu) value = std::max(value, 0.0);
        if (epilogue.activation == Activation::Gelu) value = gelu(value, false);
        if (epilogue.activation == Activation::GeluGradient) value *= gelu(inputs(i, j), true);
        result.set(i, j, value);
        row_sums[i] += value;
      }
    }
    if (epilogue.bias == Bias::SumOfD)
      sum_rows([&](s64 i, s64) { return row_sums[i]; }, 1, bias[index], memory);
    if (epilogue.bias == Bias::SumOfA) sum_rows(left, size.inner, bias[index], memory);
    if (epilogue.bias == Bias::SumOfB) sum_rows(transpose(right), size.inner, bias[index], memory);
  }

  Series a;
  Series b;
  Series c;
  Series d;
  int count;
  cudaDataType type;
  Epilogue epilogue = kEpilogues[0];
  Series bias;
  Series auxiliary;
};

}  // namespace

extern "C" {

cublasStatus_t cublasLtMatmul(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t descriptor,
                              const void* alpha, const void* a, cublasLtMatrixLayout_t of_a,
                              const void* b, cublasLtMatrixLayout_t of_b, const void* beta,
                              const void* c, cublasLtMatrixLayout_t of_c, void* d,
                              cublasLtMatrixLayout_t of_d,
                              const cublasLtMatmulAlgo_t* /*algorithm*/, void* /*workspace*/,
                              size_t /*bytes*/, cudaStream_t stream) {
  return blas_api([&](Context& state) {
    const LtProduct& product = lt_product(descriptor);
    const Matmul matmul(product, {of_a, of_b, of_c != nullptr ? of_c : of_d, of_d}, {a, b, c, d});
    if (matmul.epilogue.bias != Bias::None && product.bias == nullptr)
      fail(kBlasInvalid, "The epilogue needs a bias. Set CUBLASLT_MATMUL_DESC_BIAS_POINTER.");
    if (matmul.epilogue.has_auxiliary() &&
        (product.auxiliary == nullptr || product.auxiliary_leading_dimension < matmul.d.first.rows))
      fail(kBlasInvalid,
           "The epilogue needs an auxiliary matrix. Set CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER "
           "and CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD.");
    const BlasCall call(state, {stream, static_cast<cublasPointerMode_t>(product.pointer_mode)});
    call.submit({matmul.a.first, matmul.b.first, matmul.c.first, matmul.d.first, matmul.bias.first,
                 matmul.auxiliary.first},
                [matmul, factor = call.scalar("alpha", {alpha, product.scale_type}),
                 kept = call.scalar("beta", {beta, product.scale_type})](CheckedMemory& memory) {
                  for (s64 i = 0; i < matmul.count; ++i)
                    matmul.run(i, factor.value(memory), kept.value(memory), memory);
                });
  });
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t descriptor, cublasLtMatrixLayout_t of_a,
    cublasLtMatrixLayout_t of_b, cublasLtMatrixLayout_t of_c, cublasLtMatrixLayout_t of_d,
    cublasLtMatmulPreference_t /*preference*/, int wanted, cublasLtMatmulHeuristicResult_t* results,
    int* found) {
  return blas_api([&](Context&) {
    out(found) = 0;
    require(wanted > 0);
    const Matmul checked(lt_product(descriptor), {of_a, of_b, of_c, of_d}, {});
    out(results) = {.state = CUBLAS_STATUS_SUCCESS, .wavesCount = 1};
    *found = 1;
  });
}
}

}  // namespace stages::cpu
