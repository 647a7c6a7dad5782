#include "stages/runtime/cpu/libraries/blas_call.hpp"

namespace stages::cpu {

// Level 2 of BLAS: a matrix and vectors.
namespace {

// A vector as the caller names it. Its length follows from the matrix.
struct Strided {
  Numbers numbers;
  int increment;

  Operand of(std::string_view name, s64 count) const {
    return Operand::vector(name, numbers, count, increment);
  }
};

// y = alpha * A x + beta * y. `entries` makes A from what is stored.
struct MatrixTimesVector {
  Numbers alpha;
  Strided x;
  Numbers beta;
  Strided y;

  void submit(const BlasCall& call, const Operand& stored, s64 rows, s64 columns,
              const std::function<Entries(View)>& entries) const {
    if (rows <= 0 || columns <= 0) return;
    call.submit(
        {stored, x.of("x", columns), y.of("y", rows)},
        [=, x = x.of("x", columns), y = y.of("y", rows), alpha = call.scalar("alpha", alpha),
         beta = call.scalar("beta", beta)](CheckedMemory& memory) {
          accumulate(
              memory, y, alpha,
              [&] {
                const Entries a = entries(stored.read(memory));
                return product_of(a, x.read(memory), {rows, columns, 1}, y.first.type, 1);
              },
              beta);
        });
  }
};

struct Strides {
  s64 a = 0;
  s64 x = 0;
  s64 y = 0;
  int count = 1;
};

BlasRoutine gemv(cublasOperation_t operation, int m, int n, Numbers a, int lda,
                 MatrixTimesVector product, Strides strides = {}) {
  return [=](const BlasCall& call) {
    const Operand stored = call.matrix("A", a, m, n, lda, 0);
    const Operand matrix = call.transposes(operation, 0) ? stored.transposed() : stored;
    const s64 bytes = bytes_of(a.type);
    MatrixTimesVector next = product;
    for (int i = 0; i < strides.count; ++i) {
      next.submit(call, matrix.moved(i * strides.a), matrix.rows, matrix.columns,
                  [](View view) { return view; });
      next.x.numbers.address += strides.x * bytes;
      next.y.numbers.address += strides.y * bytes;
    }
  };
}

// Each column of the stored matrix holds the band's part of a column of A.
BlasRoutine gbmv(cublasOperation_t operation, int m, int n, int below, int above, Numbers a,
                 int lda, MatrixTimesVector product) {
  return [=](const BlasCall& call) {
    const bool transposes = call.transposes(operation, 1);
    call.size("m", m, 2), call.size("n", n, 3), call.size("kl", below, 4),
        call.size("ku", above, 5);
    const Operand stored = call.matrix("A", a, s64{below} + above + 1, n, lda, 8).in_part();
    call.increment("incx", product.x.increment, 10),
        call.increment("incy", product.y.increment, 13);
    product.submit(call, stored, transposes ? n : m, transposes ? m : n, [=](View view) {
      const Entries band = [=](s64 i, s64 j) {
        return i - j <= below && j - i <= above ? view(above + i - j, j) : 0;
      };
      return transposes ? transpose(band) : band;
    });
  };
}

BlasRoutine symv(cublasFillMode_t fill, int n, Numbers a, int lda, MatrixTimesVector product) {
  return [=](const BlasCall& call) {
    const Part part = call.part(fill, 0);
    call.size("n", n, 0), call.increment("incx", product.x.increment, 0),
        call.increment("incy", product.y.increment, 0);
    product.submit(call, call.matrix("A", a, n, n, lda, 0).in_part(), n, n,
                   [=](View view) { return symmetric(view, part); });
  };
}

enum class Rank { General, One, Two };

// A += alpha * x y', where y is x for rank one. Rank two also adds the transpose.
BlasRoutine rank_update(Rank rank, cublasFillMode_t fill, int m, int n, Numbers factor,
                        Strided first, Strided second, Numbers a, int lda) {
  return [=](const BlasCall& call) {
    const Part part = rank == Rank::General ? Part::Whole : call.part(fill, 1);
    call.size("n", n, 2), call.size("m", m, 1), call.increment("incx", first.increment, 5),
        call.increment("incy", second.increment, 7);
    const Operand matrix = call.matrix("A", a, m, n, lda, rank == Rank::One ? 7 : 9);
    const Operand column = first.of("x", m);
    const Operand row = second.of(rank == Rank::One ? "x" : "y", n);
    call.submit({matrix, column, row},
                [=, alpha = call.scalar("alpha", factor)](CheckedMemory& memory) {
                  accumulate(
                      memory, matrix, alpha,
                      [&] {
                        return [rank, x = column.read(memory), y = row.read(memory)](s64 i, s64 j) {
                          return x(i) * y(j) + (rank == Rank::Two ? y(i) * x(j) : 0);
                        };
                      },
                      {1}, part);
                });
  };
}

// x = A x, or the solution of that equation.
BlasRoutine triangular_vector(bool solves, cublasFillMode_t fill, cublasOperation_t operation,
                              cublasDiagType_t diagonal, int n, Numbers a, int lda, Strided given) {
  return [=](const BlasCall& call) {
    const Part stored_part = call.part(fill, 1);
    const bool transposes = call.transposes(operation, 2);
    const bool unit = call.is_unit(diagonal, 3);
    call.size("n", n, 4);
    const Operand matrix = call.matrix("A", a, n, n, lda, 6, transposes).in_part();
    call.increment("incx", given.increment, 8);
    const Part part = (stored_part == Part::Lower) != transposes ? Part::Lower : Part::Upper;
    const Operand x = given.of("x", n);
    call.submit({matrix, x}, [=](CheckedMemory& memory) {
      const Entries entries = triangular(matrix.read(memory), part, unit);
      if (solves) return solve_triangular(entries, part, x.update(memory), n, 1, 1);
      accumulate(memory, x, {1},
                 [&] { return product_of(entries, x.read(memory), {n, n, 1}, a.type, 1); }, {0});
    });
  };
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define LEVEL_2(T, S)                                                                              \
  cublasStatus_t cublas##S##gemv_v2(cublasHandle_t h, cublasOperation_t op, int m, int n,          \
                                    const T* alpha, const T* a, int lda, const T* x, int incx,     \
                                    const T* beta, T* y, int incy) {                               \
    return blas_api(h, gemv(op, m, n, a, lda, {alpha, {x, incx}, beta, {y, incy}}));               \
  }                                                                                                \
  cublasStatus_t cublas##S##gemvStridedBatched(                                                    \
      cublasHandle_t h, cublasOperation_t op, int m, int n, const T* alpha, const T* a, int lda,   \
      long long stride_a, const T* x, int incx, long long stride_x, const T* beta, T* y, int incy, \
      long long stride_y, int count) {                                                             \
    return blas_api(h, gemv(op, m, n, a, lda, {alpha, {x, incx}, beta, {y, incy}},                 \
                            {stride_a, stride_x, stride_y, count}));                               \
  }                                                                                                \
  cublasStatus_t cublas##S##gbmv_v2(cublasHandle_t h, cublasOperation_t op, int m, int n, int kl,  \
                                    int ku, const T* alpha, const T* a, int lda, const T* x,       \
                                    int incx, const T* beta, T* y, int incy) {                     \
    return blas_api(h, gbmv(op, m, n, kl, ku, a, lda, {alpha, {x, incx}, beta, {y, incy}}));       \
  }                                                                                                \
  cublasStatus_t cublas##S##symv_v2(cublasHandle_t h, cublasFillMode_t fill, int n,                \
                                    const T* alpha, const T* a, int lda, const T* x, int incx,     \
                                    const T* beta, T* y, int incy) {                               \
    return blas_api(h, symv(fill, n, a, lda, {alpha, {x, incx}, beta, {y, incy}}));                \
  }                                                                                                \
  cublasStatus_t cublas##S##ger_v2(cublasHandle_t h, int m, int n, const T* alpha, const T* x,     \
                                   int incx, const T* y, int incy, T* a, int lda) {                \
    return blas_api(h, rank_update(Rank::General, {}, m, n, alpha, {x, incx}, {y, incy}, a, lda)); \
  }                                                                                                \
  cublasStatus_t cublas##S##syr_v2(cublasHandle_t h, cublasFillMode_t fill, int n, const T* alpha, \
                                   const T* x, int incx, T* a, int lda) {                          \
    return blas_api(h, rank_update(Rank::One, fill, n, n, alpha, {x, incx}, {x, incx}, a, lda));   \
  }                                                                                                \
  cublasStatus_t cublas##S##syr2_v2(cublasHandle_t h, cublasFillMode_t fill, int n,                \
                                    const T* alpha, const T* x, int incx, const T* y, int incy,    \
                                    T* a, int lda) {                                               \
    return blas_api(h, rank_update(Rank::Two, fill, n, n, alpha, {x, incx}, {y, incy}, a, lda));   \
  }                                                                                                \
  cublasStatus_t cublas##S##trmv_v2(cublasHandle_t h, cublasFillMode_t fill, cublasOperation_t op, \
                                    cublasDiagType_t diagonal, int n, const T* a, int lda, T* x,   \
                                    int incx) {                                                    \
    return blas_api(h, triangular_vector(false, fill, op, diagonal, n, a, lda, {x, incx}));        \
  }                                                                                                \
  cublasStatus_t cublas##S##trsv_v2(cublasHandle_t h, cublasFillMode_t fill, cublasOperation_t op, \
                                    cublasDiagType_t diagonal, int n, const T* a, int lda, T* x,   \
                                    int incx) {                                                    \
    return blas_api(h, triangular_vector(true, fill, op, diagonal, n, a, lda, {x, incx}));         \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
LEVEL_2(float, S)
LEVEL_2(double, D)
}

}  // namespace stages::cpu
