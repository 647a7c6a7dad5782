#include <cmath>
#include "stages/runtime/cpu/libraries/blas_call.hpp"

namespace stages::cpu {

// Level 1 of BLAS. A count that is not positive is no error here: the routine does nothing.
namespace {

// The routines of one vector do nothing for an increment that is not positive either.
Operand forwards_only(Numbers x, int n, int increment) {
  return Operand::vector("x", x, increment > 0 ? n : 0, std::max(increment, 1));
}

struct VectorPair {
  Operand x;
  Operand y;

  VectorPair(int n, Numbers first, int incx, Numbers second, int incy)
      : x(Operand::vector("x", first, n, incx)), y(Operand::vector("y", second, n, incy)) {}
};

BlasRoutine dot(VectorPair given, Numbers result) {
  return [=](const BlasCall& call) {
    call.submit_for(result, {given.x, given.y}, [=](CheckedMemory& memory) {
      const View x = given.x.read(memory);
      const View y = given.y.read(memory);
      f64 sum = 0;
      for (s64 i = 0; i < given.x.rows; ++i) sum += x(i) * y(i);
      return sum;
    });
  };
}

// The sum of the magnitudes, or the root of the sum of the squares.
BlasRoutine norm(Operand vector, Numbers result, bool euclidean) {
  return [=](const BlasCall& call) {
    call.submit_for(result, {vector}, [=](CheckedMemory& memory) {
      const View x = vector.read(memory);
      long double sum = 0;  // a double's square fits into this
      for (s64 i = 0; i < vector.rows; ++i)
        sum += (euclidean ? std::fabs(x(i)) : 1.0L) * std::fabs(x(i));
      return static_cast<f64>(euclidean ? std::sqrt(sum) : sum);
    });
  };
}

// The index counts from 1.
BlasRoutine index_of_extreme(Operand vector, Numbers result, bool largest) {
  return [=](const BlasCall& call) {
    call.submit_for(result, {vector}, [=](CheckedMemory& memory) {
      const View x = vector.read(memory);
      s64 best = 0;
      for (s64 i = 1; i < vector.rows; ++i) {
        if (largest ? std::fabs(x(i)) > std::fabs(x(best)) : std::fabs(x(i)) < std::fabs(x(best)))
          best = i;
      }
      return static_cast<f64>(vector.rows > 0 ? best + 1 : 0);
    });
  };
}

BlasRoutine axpy(Numbers factor, VectorPair given) {
  return [=](const BlasCall& call) {
    call.submit({given.x, given.y},
                [=, alpha = call.scalar("alpha", factor)](CheckedMemory& memory) {
                  accumulate(memory, given.y, alpha, [&] { return given.x.read(memory); }, {1});
                });
  };
}

BlasRoutine scale(Numbers factor, Operand vector) {
  return [=](const BlasCall& call) {
    call.submit({vector}, [=, alpha = call.scalar("alpha", factor)](CheckedMemory& memory) {
      const f64 value = alpha.value(memory);
      const View x = (value == 0 ? vector.in_part() : vector).update(memory);
      for (s64 i = 0; i < vector.rows; ++i) x.set(i, 0, value * x(i));
    });
  };
}

BlasRoutine copy_or_swap(VectorPair given, bool swaps) {
  return [=](const BlasCall& call) {
    call.submit({given.x, given.y}, [=](CheckedMemory& memory) {
      const View x = swaps ? given.x.update(memory) : given.x.read(memory);
      const View y = swaps ? given.y.update(memory) : given.y.write(memory);
      const int bytes = bytes_of(given.x.first.type);
      for (s64 i = 0; i < given.x.rows; ++i) {
        std::byte* const from = x.first + i * x.row_bytes;
        std::byte* const to = y.first + i * y.row_bytes;
        swaps ? std::swap_ranges(from, from + bytes, to) : std::copy_n(from, bytes, to);
      }
    });
  };
}

BlasRoutine rotate(VectorPair given, Numbers cosine, Numbers sine) {
  return [=](const BlasCall& call) {
    call.submit({given.x, given.y}, [=, first = call.scalar("c", cosine),
                                     second = call.scalar("s", sine)](CheckedMemory& memory) {
      const f64 c = first.value(memory);
      const f64 s = second.value(memory);
      const View x = given.x.update(memory);
      const View y = given.y.update(memory);
      for (s64 i = 0; i < given.x.rows; ++i) {
        const f64 old = x(i);
        x.set(i, 0, c * old + s * y(i));
        y.set(i, 0, c * y(i) - s * old);
      }
    });
  };
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define LEVEL_1(T, S, s)                                                                           \
  cublasStatus_t cublas##S##dot_v2(cublasHandle_t h, int n, const T* x, int incx, const T* y,      \
                                   int incy, T* result) {                                          \
    return blas_api(h, dot({n, x, incx, y, incy}, result));                                        \
  }                                                                                                \
  cublasStatus_t cublas##S##asum_v2(cublasHandle_t h, int n, const T* x, int incx, T* result) {    \
    return blas_api(h, norm(forwards_only(x, n, incx), result, false));                            \
  }                                                                                                \
  cublasStatus_t cublas##S##nrm2_v2(cublasHandle_t h, int n, const T* x, int incx, T* result) {    \
    return blas_api(h, norm(forwards_only(x, n, incx), result, true));                             \
  }                                                                                                \
  cublasStatus_t cublasI##s##amax_v2(cublasHandle_t h, int n, const T* x, int incx, int* result) { \
    return blas_api(h, index_of_extreme(forwards_only(x, n, incx), result, true));                 \
  }                                                                                                \
  cublasStatus_t cublasI##s##amin_v2(cublasHandle_t h, int n, const T* x, int incx, int* result) { \
    return blas_api(h, index_of_extreme(forwards_only(x, n, incx), result, false));                \
  }                                                                                                \
  cublasStatus_t cublas##S##axpy_v2(cublasHandle_t h, int n, const T* alpha, const T* x, int incx, \
                                    T* y, int incy) {                                              \
    return blas_api(h, axpy(alpha, {n, x, incx, y, incy}));                                        \
  }                                                                                                \
  cublasStatus_t cublas##S##scal_v2(cublasHandle_t h, int n, const T* alpha, T* x, int incx) {     \
    return blas_api(h, scale(alpha, forwards_only(x, n, incx)));                                   \
  }                                                                                                \
  cublasStatus_t cublas##S##copy_v2(cublasHandle_t h, int n, const T* x, int incx, T* y,           \
                                    int incy) {                                                    \
    return blas_api(h, copy_or_swap({n, x, incx, y, incy}, false));                                \
  }                                                                                                \
  cublasStatus_t cublas##S##swap_v2(cublasHandle_t h, int n, T* x, int incx, T* y, int incy) {     \
    return blas_api(h, copy_or_swap({n, x, incx, y, incy}, true));                                 \
  }                                                                                                \
  cublasStatus_t cublas##S##rot_v2(cublasHandle_t h, int n, T* x, int incx, T* y, int incy,        \
                                   const T* cosine, const T* sine) {                               \
    return blas_api(h, rotate({n, x, incx, y, incy}, cosine, sine));                               \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
LEVEL_1(float, S, s)
LEVEL_1(double, D, d)
}

}  // namespace stages::cpu
