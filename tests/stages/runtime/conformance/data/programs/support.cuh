// What the conformance programs share. Each prints results that do not depend on the order of its
// threads, on the compiler or on the architecture.
#pragma once

#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                                      \
  do {                                                                   \
    const cudaError_t error_ = (call);                                   \
    if (error_ == cudaSuccess) break;                                    \
    std::printf("%s failed with %s\n", #call, cudaGetErrorName(error_)); \
    std::exit(1);                                                        \
  } while (false)

// Prints the error that a call returns, and clears it.
#define REPORT(call)                                        \
  do {                                                      \
    std::printf("%s: %s\n", #call, cudaGetErrorName(call)); \
    cudaGetLastError();                                     \
  } while (false)

inline void print_value(int value) { std::printf(" %d", value); }
inline void print_value(unsigned value) { std::printf(" %x", value); }
inline void print_value(long long value) { std::printf(" %lld", value); }
inline void print_value(unsigned long long value) { std::printf(" %llx", value); }
inline void print_value(float value) { std::printf(" %.9g", value); }
inline void print_value(double value) { std::printf(" %.17g", value); }

// A result that may differ from the recorded one by up to `bound`.
inline void print_near(double value, double bound) {
  if (value - value != 0) {
    std::printf(value != value ? " nan" : " %g", value);
  } else {
    std::printf(" %.17g~%.2g", value, bound);
  }
}

template <class T>
unsigned digest_of(const T* values, size_t count) {
  unsigned digest = 0;
  const auto* bytes = reinterpret_cast<const unsigned char*>(values);
  for (size_t i = 0; i < count * sizeof(T); ++i) digest = (digest ^ bytes[i]) * 16777619 + 1;
  return digest;
}

// The first values, and a digest if there are more.
template <class T>
void show(const char* label, const T* values, size_t count) {
  const size_t shown = count > 128 ? 16 : count;
  std::printf("%s:", label);
  for (size_t i = 0; i < shown; ++i) print_value(values[i]);
  if (shown < count) std::printf(" ... %zu values, digest %08x", count, digest_of(values, count));
  std::printf("\n");
}

__host__ __device__ inline unsigned scramble(unsigned seed) {
  seed = (seed + 1) * 2654435761U;
  seed = (seed ^ seed >> 15) * 2246822519U;
  return seed ^ seed >> 13;
}

// Device memory, with a copy on the host.
template <class T>
class Array {
 public:
  explicit Array(size_t count) : Array(count, [](size_t) { return T{}; }) {}

  template <class Make>
  Array(size_t count, Make make) : count_(count), host_(new T[count]) {
    for (size_t i = 0; i < count; ++i) host_[i] = make(i);
    CHECK(cudaMalloc(&device_, count * sizeof(T)));
    CHECK(cudaMemcpy(device_, host_, count * sizeof(T), cudaMemcpyHostToDevice));
  }

  Array(const Array&) = delete;
  ~Array() {
    cudaFree(device_);
    delete[] host_;
  }

  operator T*() const { return device_; }

  const T* fetch() {
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(host_, device_, count_ * sizeof(T), cudaMemcpyDeviceToHost));
    return host_;
  }

  void show(const char* label) { ::show(label, fetch(), count_); }

 private:
  size_t count_;
  T* host_;
  T* device_ = nullptr;
};

// Launches a kernel whose only parameter is an array of `count` zeros, and shows the array.
template <class T>
void run(const char* label, void (*kernel)(T*), dim3 grid, dim3 block, size_t count,
         size_t shared_bytes = 0) {
  Array<T> out(count);
  kernel<<<grid, block, shared_bytes>>>(out);
  out.show(label);
}
