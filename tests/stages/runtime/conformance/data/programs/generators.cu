// cuRAND's host API: the numbers of the default generator and of Philox, over several calls.

#include <curand.h>

#include <initializer_list>

#include "support.cuh"

#define RESULT(call) std::printf("%s: %d\n", #call, call)

curandGenerator_t generator;

// Counts around 4096 and 262144 cross from one round of the generator's streams into the next.
constexpr size_t kCounts[] = {10, 8190, 270002, 6};

template <class T, class Fill>
void exact(const char* label, Fill fill) {
  std::printf("%s:", label);
  for (const size_t count : {size_t{3}, kCounts[0], kCounts[1], kCounts[2], kCounts[3]}) {
    Array<T> values(count + 1);
    if (fill(static_cast<T*>(values), count) != 0) std::exit(1);
    std::printf(" %08x", digest_of(values.fetch(), count + 1));
  }
  std::printf("\n");
}

// A GPU approximates the sine and the logarithm in these.
template <class T, class Fill>
void near(const char* label, Fill fill) {
  std::printf("%s:", label);
  for (const size_t count : kCounts) {
    Array<T> values(count);
    if (fill(static_cast<T*>(values), count) != 0) std::exit(1);
    const T* const fetched = values.fetch();
    for (const size_t i : {size_t{0}, size_t{1}, count / 2, count - 1})
      print_near(fetched[i], sizeof(T) == 4 ? 2e-5 : 1e-12);
  }
  std::printf("\n");
}

void try_generator(curandRngType_t type, unsigned long long seed, unsigned long long offset) {
  const auto restart = [&] {
    if (generator != nullptr) curandDestroyGenerator(generator);
    curandCreateGenerator(&generator, type);
    if (seed != 0) curandSetPseudoRandomGeneratorSeed(generator, seed);
    if (offset != 0) curandSetGeneratorOffset(generator, offset);
  };
  const auto bits = [](unsigned* to, size_t n) { return curandGenerate(generator, to, n); };
  const auto floats = [](float* to, size_t n) { return curandGenerateUniform(generator, to, n); };
  const auto doubles = [](double* to, size_t n) { return curandGenerateUniformDouble(generator, to, n); };
  const auto normal = [](float* to, size_t n) { return curandGenerateNormal(generator, to, n, 1, 2); };
  const auto normal_doubles = [](double* to, size_t n) { return curandGenerateNormalDouble(generator, to, n, 1, 2); };
  std::printf("type %d, seed %llu, offset %llu\n", type, seed, offset);
  restart(), exact<unsigned>("bits", bits);
  restart(), exact<float>("uniform", floats);
  restart(), exact<double>("uniform doubles", doubles);
  restart(), near<float>("normal", normal);
  restart(), near<double>("normal doubles", normal_doubles);
  restart(), near<float>("log-normal", [](float* to, size_t n) { return curandGenerateLogNormal(generator, to, n, 0, 0.25F); });
  restart(), near<double>("log-normal doubles", [](double* to, size_t n) { return curandGenerateLogNormalDouble(generator, to, n, 0, 0.25); });
  // One generator for one kind after another.
  exact<float>("then uniform", floats);
  near<float>("then normal", normal);
  exact<double>("then uniform doubles", doubles);
  exact<unsigned>("then bits", bits);
  curandSetPseudoRandomGeneratorSeed(generator, 5);
  exact<unsigned>("with a new seed", bits);
  curandSetPseudoRandomGeneratorSeed(generator, 6);
  exact<unsigned>("with a third seed", bits);
  curandSetGeneratorOffset(generator, 0);
  exact<unsigned>("from the start again", bits);
}

int main() {
  for (const auto type : {CURAND_RNG_PSEUDO_DEFAULT, CURAND_RNG_PSEUDO_PHILOX4_32_10}) {
    try_generator(type, 0, 0);
    try_generator(type, 0x123456789ABCDEF, 1000006);
  }
  Array<float> device(8);
  float host[4];
  RESULT(curandGenerateNormal(generator, device, 3, 0, 1));
  RESULT(curandGenerateUniform(generator, device, 0));
  RESULT(curandGenerateLongLong(generator, nullptr, 1));
  RESULT(curandSetQuasiRandomGeneratorDimensions(generator, 2));
  RESULT(curandSetGeneratorOrdering(generator, CURAND_ORDERING_QUASI_DEFAULT));
  RESULT(curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_BEST));
  RESULT(curandGenerateSeeds(generator));
  RESULT(curandGenerateUniform(nullptr, device, 1));
  RESULT(curandCreateGenerator(&generator, curandRngType_t(7)));
  RESULT(curandCreateGeneratorHost(&generator, CURAND_RNG_PSEUDO_XORWOW));
  RESULT(curandSetPseudoRandomGeneratorSeed(generator, 1234));
  RESULT(curandGenerateUniform(generator, host, 4));
  show("on the host", host, 4);
}
