#include "stages/runtime/cpu/libraries/tuned_product.hpp"

// Another name keeps the linker from giving this file's vector code to other users of Eigen.
#define Eigen TunedEigen  // NOLINT(readability-identifier-naming)
#include <Eigen/Core>

namespace stages::cpu {

template <class T>
void tuned_product(std::ptrdiff_t rows, std::ptrdiff_t inner, std::ptrdiff_t columns, const T* a,
                   const T* b, T* c) {
  using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  Eigen::Map<Dense>(c, rows, columns).noalias() =
      Eigen::Map<const Dense>(a, rows, inner) * Eigen::Map<const Dense>(b, inner, columns);
}

template void tuned_product(std::ptrdiff_t, std::ptrdiff_t, std::ptrdiff_t, const float*,
                            const float*, float*);
template void tuned_product(std::ptrdiff_t, std::ptrdiff_t, std::ptrdiff_t, const double*,
                            const double*, double*);

}  // namespace stages::cpu
