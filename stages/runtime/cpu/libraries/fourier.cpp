#include "stages/runtime/cpu/libraries/fourier.hpp"
#include <bit>
#include <numbers>
#include <unsupported/Eigen/FFT>
#include <vector>

namespace stages::cpu {

namespace {

// Eigen's time grows with the square of a prime factor.
bool has_large_prime_factor(s64 length) {
  constexpr s64 kLargestQuickFactor = 61;
  for (s64 factor = 2; factor <= kLargestQuickFactor; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length > 1;
}

// The forward transform of one length. An awkward length becomes a convolution, as Bluestein
// showed.
class LineTransform {
 public:
  explicit LineTransform(s64 length) : length_(length) {
    if (!has_large_prime_factor(length)) return;
    kernel_.resize(std::bit_ceil(static_cast<u64>(2 * length)));
    for (s64 i = 0; i < length; ++i) {
      chirp_.push_back(std::polar(1.0, -std::numbers::pi * static_cast<f64>(i * i % (2 * length)) /
                                           static_cast<f64>(length)));
      kernel_[i] = kernel_[(kernel_.size() - i) % kernel_.size()] =
          std::conj(chirp_[i]) / static_cast<f64>(kernel_.size());
    }
    directly(kernel_);
  }

  void operator()(std::vector<Complex>& line) {
    if (chirp_.empty()) return directly(line);
    for (s64 i = 0; i < length_; ++i) line[i] *= chirp_[i];
    line.resize(kernel_.size());
    directly(line);
    for (std::size_t i = 0; i < line.size(); ++i) line[i] = std::conj(line[i] * kernel_[i]);
    directly(line);
    line.resize(length_);
    for (s64 i = 0; i < length_; ++i) line[i] = std::conj(line[i]) * chirp_[i];
  }

 private:
  void directly(std::vector<Complex>& line) {
    result_.resize(line.size());
    fft_.fwd(result_.data(), line.data(), std::ssize(line));
    line.swap(result_);
  }

  s64 length_;
  Eigen::FFT<f64> fft_;
  std::vector<Complex> result_;
  std::vector<Complex> chirp_;
  std::vector<Complex> kernel_;
};

}  // namespace

void transform_axis(std::span<Complex> values, s64 length, s64 step, bool inverse) {
  if (length == 1) return;
  LineTransform transform(length);
  std::vector<Complex> line(length);
  const auto oriented = [&](Complex value) { return inverse ? std::conj(value) : value; };
  for (s64 number = 0; number < std::ssize(values) / length; ++number) {
    Complex* const first = &values[number / step * step * length + number % step];
    for (s64 i = 0; i < length; ++i) line[i] = oriented(first[i * step]);
    transform(line);
    for (s64 i = 0; i < length; ++i) first[i * step] = oriented(line[i]);
  }
}

}  // namespace stages::cpu
