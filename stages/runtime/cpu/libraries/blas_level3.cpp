#include "stages/runtime/cpu/libraries/blas_call.hpp"

namespace stages::cpu {

// Level 3 of BLAS without the general product, and cuBLAS's geam and dgmm.
namespace {

// A matrix as the caller names it.
struct GivenMatrix {
  Numbers numbers;
  int leading_dimension;

  Operand of(const BlasCall& call, std::string_view name, s64 rows, s64 columns, int position,
             bool transposed = false) const {
    return call.matrix(name, numbers, rows, columns, leading_dimension, position, transposed);
  }
};

Entries product_on_side(bool left, const Entries& square, const Operand& other,
                        CheckedMemory& memory) {
  const s64 m = other.rows;
  const s64 n = other.columns;
  return left
             ? product_of(square, other.read(memory), {m, m, n}, other.first.type, memory.workers())
             : product_of(other.read(memory), square, {m, n, n}, other.first.type,
                          memory.workers());
}

BlasRoutine symm(cublasSideMode_t side, cublasFillMode_t fill, int m, int n, Numbers factor,
                 GivenMatrix first, GivenMatrix second, Numbers kept, GivenMatrix result) {
  return [=](const BlasCall& call) {
    const bool left = call.is_left(side, 1);
    const Part part = call.part(fill, 2);
    call.size("m", m, 3), call.size("n", n, 4);
    const Operand a = first.of(call, "A", left ? m : n, left ? m : n, 7).in_part();
    const Operand b = second.of(call, "B", m, n, 9);
    const Operand c = result.of(call, "C", m, n, 12);
    call.submit({a, b, c}, [=, alpha = call.scalar("alpha", factor),
                            beta = call.scalar("beta", kept)](CheckedMemory& memory) {
      accumulate(
          memory, c, alpha,
          [&] { return product_on_side(left, symmetric(a.read(memory), part), b, memory); }, beta);
    });
  };
}

// C = alpha * A A' + beta * C. With a second matrix, the product is A B' + B A'.
BlasRoutine syrk(cublasFillMode_t fill, cublasOperation_t operation, int n, int k, Numbers factor,
                 GivenMatrix first, std::optional<GivenMatrix> second, Numbers kept,
                 GivenMatrix result) {
  return [=](const BlasCall& call) {
    const Part part = call.part(fill, 1);
    const bool transposes = call.transposes(operation, 2);
    call.size("n", n, 3), call.size("k", k, 4);
    const Operand a = first.of(call, "A", n, k, 7, transposes);
    const Operand b = second ? second->of(call, "B", n, k, 9, transposes) : a;
    const Operand c = result.of(call, "C", n, n, second ? 12 : 10);
    call.submit({a, b, c}, [=, alpha = call.scalar("alpha", factor),
                            beta = call.scalar("beta", kept)](CheckedMemory& memory) {
      accumulate(
          memory, c, alpha,
          [&] {
            return [&, terms = product_of(a.read(memory), b.transposed().read(memory), {n, k, n},
                                          c.first.type, memory.workers())](s64 i, s64 j) {
              return terms(i, j) + (second ? terms(j, i) : 0);
            };
          },
          beta, part);
    });
  };
}

struct Triangle {
  cublasSideMode_t side;
  cublasFillMode_t fill;
  cublasOperation_t operation;
  cublasDiagType_t diagonal;
  GivenMatrix stored;
};

// C = alpha * A B or alpha * B A. Without a C, B is replaced by the solution of that equation.
BlasRoutine triangular_matrix(Triangle triangle, int m, int n, Numbers factor, GivenMatrix second,
                              std::optional<GivenMatrix> result) {
  return [=](const BlasCall& call) {
    const bool left = call.is_left(triangle.side, 1);
    const Part stored_part = call.part(triangle.fill, 2);
    // On the right, everything is transposed: A' B' = C'.
    const bool transposes = call.transposes(triangle.operation, 3) == left;
    const bool unit = call.is_unit(triangle.diagonal, 4);
    call.size("m", m, 5), call.size("n", n, 6);
    const auto oriented = [&](const Operand& operand) {
      return left ? operand : operand.transposed();
    };
    const Operand a =
        triangle.stored.of(call, "A", left ? m : n, left ? m : n, 9, transposes).in_part();
    const Operand b = oriented(second.of(call, "B", m, n, 11));
    const Operand c = result ? oriented(result->of(call, "C", m, n, 13)) : b;
    const Part part = (stored_part == Part::Lower) != transposes ? Part::Lower : Part::Upper;
    if (m == 0 || n == 0) return;
    call.submit({a, b, c}, [=, alpha = call.scalar("alpha", factor)](CheckedMemory& memory) {
      const auto entries = [&] { return triangular(a.read(memory), part, unit); };
      const f64 value = alpha.value(memory);
      if (!result && value != 0)
        return solve_triangular(entries(), part, b.update(memory), b.rows, b.columns, value);
      accumulate(memory, c, {value}, [&] { return product_on_side(true, entries(), b, memory); },
                 {0});
    });
  };
}

BlasRoutine geam(cublasOperation_t of_a, cublasOperation_t of_b, int m, int n, Numbers first_factor,
                 GivenMatrix first, Numbers second_factor, GivenMatrix second, GivenMatrix result) {
  return [=](const BlasCall& call) {
    call.size("m", m, 0), call.size("n", n, 0);
    const Operand a = first.of(call, "A", m, n, 0, call.transposes(of_a, 0));
    const Operand b = second.of(call, "B", m, n, 0, call.transposes(of_b, 0));
    const Operand c = result.of(call, "C", m, n, 0);
    for (const auto& [term, operation] : {std::pair(a, of_a), {b, of_b}}) {
      if (term.first.address == c.first.address &&
          (operation != CUBLAS_OP_N || term.column_step != c.column_step))
        fail(kBlasInvalid,
             "C may be the same matrix as {} only without a transposition and with the same "
             "leading dimension.",
             term.name);
    }
    call.submit({a, b, c}, [=, alpha = call.scalar("alpha", first_factor),
                            beta = call.scalar("beta", second_factor)](CheckedMemory& memory) {
      accumulate(memory, c, {1},
                 [&] {
                   const f64 p = alpha.value(memory);
                   const f64 q = beta.value(memory);
                   return [p, q, x = p != 0 ? a.read(memory) : View(),
                           y = q != 0 ? b.read(memory) : View()](s64 i, s64 j) {
                     return (p != 0 ? p * x(i, j) : 0) + (q != 0 ? q * y(i, j) : 0);
                   };
                 },
                 {0});
    });
  };
}

BlasRoutine dgmm(cublasSideMode_t side, int m, int n, GivenMatrix first, Numbers diagonal,
                 int increment, GivenMatrix result) {
  return [=](const BlasCall& call) {
    const bool left = call.is_left(side, 0);
    call.size("m", m, 0), call.size("n", n, 0);
    const Operand a = first.of(call, "A", m, n, 0);
    const Operand x = Operand::vector("x", diagonal, left ? m : n, increment);
    const Operand c = result.of(call, "C", m, n, 0);
    call.submit({a, x, c}, [=](CheckedMemory& memory) {
      accumulate(memory, c, {1},
                 [&] {
                   return [left, entries = a.read(memory), factors = x.read(memory)](s64 i, s64 j) {
                     return entries(i, j) * factors(left ? i : j);
                   };
                 },
                 {0});
    });
  };
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define LEVEL_3(T, S)                                                                              \
  cublasStatus_t cublas##S##symm_v2(                                                               \
      cublasHandle_t h, cublasSideMode_t side, cublasFillMode_t fill, int m, int n,                \
      const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc) {    \
    return blas_api(h, symm(side, fill, m, n, alpha, {a, lda}, {b, ldb}, beta, {c, ldc}));         \
  }                                                                                                \
  cublasStatus_t cublas##S##syrk_v2(cublasHandle_t h, cublasFillMode_t fill, cublasOperation_t op, \
                                    int n, int k, const T* alpha, const T* a, int lda,             \
                                    const T* beta, T* c, int ldc) {                                \
    return blas_api(h, syrk(fill, op, n, k, alpha, {a, lda}, std::nullopt, beta, {c, ldc}));       \
  }                                                                                                \
  cublasStatus_t cublas##S##syr2k_v2(                                                              \
      cublasHandle_t h, cublasFillMode_t fill, cublasOperation_t op, int n, int k, const T* alpha, \
      const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc) {                    \
    return blas_api(h,                                                                             \
                    syrk(fill, op, n, k, alpha, {a, lda}, GivenMatrix{b, ldb}, beta, {c, ldc}));   \
  }                                                                                                \
  cublasStatus_t cublas##S##trmm_v2(cublasHandle_t h, cublasSideMode_t side,                       \
                                    cublasFillMode_t fill, cublasOperation_t op,                   \
                                    cublasDiagType_t diagonal, int m, int n, const T* alpha,       \
                                    const T* a, int lda, const T* b, int ldb, T* c, int ldc) {     \
    return blas_api(h, triangular_matrix({side, fill, op, diagonal, {a, lda}}, m, n, alpha,        \
                                         {b, ldb}, GivenMatrix{c, ldc}));                          \
  }                                                                                                \
  cublasStatus_t cublas##S##trsm_v2(cublasHandle_t h, cublasSideMode_t side,                       \
                                    cublasFillMode_t fill, cublasOperation_t op,                   \
                                    cublasDiagType_t diagonal, int m, int n, const T* alpha,       \
                                    const T* a, int lda, T* b, int ldb) {                          \
    return blas_api(h, triangular_matrix({side, fill, op, diagonal, {a, lda}}, m, n, alpha,        \
                                         {b, ldb}, std::nullopt));                                 \
  }                                                                                                \
  cublasStatus_t cublas##S##geam(cublasHandle_t h, cublasOperation_t of_a, cublasOperation_t of_b, \
                                 int m, int n, const T* alpha, const T* a, int lda, const T* beta, \
                                 const T* b, int ldb, T* c, int ldc) {                             \
    return blas_api(h, geam(of_a, of_b, m, n, alpha, {a, lda}, beta, {b, ldb}, {c, ldc}));         \
  }                                                                                                \
  cublasStatus_t cublas##S##dgmm(cublasHandle_t h, cublasSideMode_t side, int m, int n,            \
                                 const T* a, int lda, const T* x, int incx, T* c, int ldc) {       \
    return blas_api(h, dgmm(side, m, n, {a, lda}, x, incx, {c, ldc}));                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
LEVEL_3(float, S)
LEVEL_3(double, D)
}

}  // namespace stages::cpu
