#include <curand.h>
#include <cmath>
#include <numbers>
#include "stages/runtime/cpu/libraries/library_call.hpp"
#include "stages/runtime/cpu/libraries/random_streams.hpp"

namespace stages::cpu {

// cuRAND's host API.
namespace {

constexpr Status kWrongGenerator = STATUS_OF(CURAND_STATUS_TYPE_ERROR);
constexpr Status kOutOfRange = STATUS_OF(CURAND_STATUS_OUT_OF_RANGE);

// What a generator has handed out so far. Its commands change this when they run.
struct GeneratorState {
  std::mutex mutex;
  std::unique_ptr<RandomStreams> streams;
  u64 settings = 0;  // that `streams` was made for
  u64 offsets = 0;
  u64 start = 0;
};

struct Generator {
  bool is_philox = false;
  bool on_host = false;
  cudaStream_t stream = nullptr;
  u64 seed = 0;
  u64 offset = 0;
  u64 settings = 1;  // counts the calls that set the seed or the offset
  u64 offsets = 1;   // and those that set the offset
  std::shared_ptr<GeneratorState> state = std::make_shared<GeneratorState>();

  RandomStreams& current_streams() const {
    if (std::exchange(state->settings, settings) == settings) return *state->streams;
    // After a new seed, an H100 goes on from an offset that has grown by one for each turn of a
    // stream.
    const bool goes_on = std::exchange(state->offsets, offsets) == offsets;
    const u64 turn = is_philox ? 4 : 1;
    state->start =
        goes_on ? state->start + state->streams->position / turn - state->start / turn : offset;
    state->streams =
        is_philox ? philox_streams(seed, state->start) : xorwow_streams(seed, state->start);
    return *state->streams;
  }
};

// Never destroyed: the program's own destructors may still call cuRAND.
Handles<curandGenerator_t, Generator>& generators() {
  static auto* const handles = new Handles<curandGenerator_t, Generator>("generator");
  return *handles;
}

curandStatus_t random_api(const Body& body, Origin origin = {std::source_location::current(),
                                                             __builtin_return_address(0)}) {
  static constexpr Translation kTranslation{STATUS_OF(CURAND_STATUS_NOT_INITIALIZED), kOutOfRange,
                                            STATUS_OF(CURAND_STATUS_PREEXISTING_FAILURE)};
  return static_cast<curandStatus_t>(library_api(body, kTranslation, origin));
}

Body create_generator(curandGenerator_t* handle, curandRngType_t type, bool on_host) {
  return [=](Context&) {
    const bool is_philox = type == CURAND_RNG_PSEUDO_PHILOX4_32_10;
    if (type < CURAND_RNG_PSEUDO_DEFAULT || type > CURAND_RNG_QUASI_SCRAMBLED_SOBOL64)
      fail(kWrongGenerator, "There is no such type of generator.");
    if (!is_philox && type > CURAND_RNG_PSEUDO_XORWOW)
      refuse("cuRAND's generators other than XORWOW and Philox (curandCreateGenerator)");
    out(handle) = generators().add({is_philox, on_host});
  };
}

template <class T>
constexpr std::size_t kWordsOf = std::is_same_v<T, f64> ? 2 : 1;

// In (0, 1].
template <class T>
T unit_number(const u32* words) {
  if constexpr (sizeof(T) == 4) {
    return static_cast<f32>(words[0]) * 0x1p-32F + 0x1p-33F;
  } else {
    return static_cast<f64>(words[0] ^ u64{words[1]} << 21) * 0x1p-53 + 0x1p-54;
  }
}

// `make(words, which)` gives one result; see RandomStreams::take.
template <class T>
Body generate(curandGenerator_t handle, T* results, size_t count, bool in_pairs, auto make) {
  return [=](Context& state) {
    const Generator generator = generators().at(handle);
    if (in_pairs && count % 2 != 0 && !generator.is_philox)
      fail(STATUS_OF(CURAND_STATUS_LENGTH_NOT_MULTIPLE),
           "Normal numbers are made in pairs, so the count must be even.");
    const auto fill = [=](T* to) {
      const std::scoped_lock lock(generator.state->mutex);
      RandomStreams& streams = generator.current_streams();
      std::array<u32, 4> words{};
      for (size_t i = 0; i < count; ++i) {
        const int which = streams.take({words.data(), kWordsOf<T> * (in_pairs ? 2 : 1)}, in_pairs);
        to[i] = make(words.data(), which);
      }
    };
    if (generator.on_host) return fill(results);
    const Region region{.name = "outputPtr",
                        .address = address_of(results),
                        .width = std::min<u64>(count, 1ULL << 56) * sizeof(T),
                        .alignment = sizeof(T)};
    state.submit(generator.stream, LibraryCall{[=](CheckedMemory& memory) {
                                                 fill(reinterpret_cast<T*>(memory.write(region)));
                                               },
                                               {region.address}});
  };
}

template <class T>
Body generate_uniform(curandGenerator_t handle, T* results, size_t count) {
  return generate(handle, results, count, false,
                  [](const u32* words, int) { return unit_number<T>(words); });
}

// By the method of Box and Muller.
template <class T>
Body generate_normal(curandGenerator_t handle, T* results, size_t count, T mean, T deviation,
                     bool exponentiated) {
  return generate(handle, results, count, true, [=](const u32* words, int which) {
    const T radius = std::sqrt(-2 * std::log(unit_number<T>(words)));
    const T angle = 2 * std::numbers::pi_v<T> * unit_number<T>(words + kWordsOf<T>);
    const T value = mean + deviation * radius * (which == 0 ? std::sin(angle) : std::cos(angle));
    return exponentiated ? std::exp(value) : value;
  });
}

}  // namespace

extern "C" {

curandStatus_t curandCreateGenerator(curandGenerator_t* generator, curandRngType_t type) {
  return random_api(create_generator(generator, type, false));
}

curandStatus_t curandCreateGeneratorHost(curandGenerator_t* generator, curandRngType_t type) {
  return random_api(create_generator(generator, type, true));
}

curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
  return random_api([&](Context&) { generators().remove(generator); });
}

curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
  return random_api([&](Context&) { generators().at(generator).stream = stream; });
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t handle,
                                                  unsigned long long seed) {
  return random_api([&](Context&) {
    Generator& generator = generators().at(handle);
    generator.seed = seed;
    ++generator.settings;
  });
}

curandStatus_t curandSetGeneratorOffset(curandGenerator_t handle, unsigned long long offset) {
  return random_api([&](Context&) {
    Generator& generator = generators().at(handle);
    generator.offset = offset;
    generator.offsets = ++generator.settings;
  });
}

curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t ordering) {
  return random_api([&](Context&) {
    generators().at(generator);
    if (ordering == CURAND_ORDERING_PSEUDO_SEEDED || ordering == CURAND_ORDERING_PSEUDO_DYNAMIC)
      refuse("cuRAND's seeded and dynamic orderings (curandSetGeneratorOrdering)");
    if (ordering < CURAND_ORDERING_PSEUDO_BEST || ordering > CURAND_ORDERING_PSEUDO_LEGACY)
      fail(kOutOfRange, "A pseudorandom generator does not have this ordering.");
  });
}

curandStatus_t curandSetQuasiRandomGeneratorDimensions(curandGenerator_t generator,
                                                       unsigned /*dimensions*/) {
  return random_api([&](Context&) {
    generators().at(generator);
    fail(kWrongGenerator, "Only a quasirandom generator has dimensions.");
  });
}

// The streams are seeded when they are first used.
curandStatus_t curandGenerateSeeds(curandGenerator_t generator) {
  return random_api([&](Context&) { generators().at(generator); });
}

curandStatus_t curandGenerate(curandGenerator_t generator, unsigned* results, size_t count) {
  return random_api(
      generate(generator, results, count, false, [](const u32* words, int) { return words[0]; }));
}

curandStatus_t curandGenerateLongLong(curandGenerator_t generator, unsigned long long* /*results*/,
                                      size_t /*count*/) {
  return random_api([&](Context&) {
    generators().at(generator);
    fail(kWrongGenerator,
         "Only the 64-bit quasirandom generators give 64 bits. Use curandGenerate.");
  });
}

curandStatus_t curandGenerateUniform(curandGenerator_t generator, float* results, size_t count) {
  return random_api(generate_uniform(generator, results, count));
}

curandStatus_t curandGenerateUniformDouble(curandGenerator_t generator, double* results,
                                           size_t count) {
  return random_api(generate_uniform(generator, results, count));
}

curandStatus_t curandGenerateNormal(curandGenerator_t generator, float* results, size_t count,
                                    float mean, float deviation) {
  return random_api(generate_normal(generator, results, count, mean, deviation, false));
}

curandStatus_t curandGenerateNormalDouble(curandGenerator_t generator, double* results,
                                          size_t count, double mean, double deviation) {
  return random_api(generate_normal(generator, results, count, mean, deviation, false));
}

curandStatus_t curandGenerateLogNormal(curandGenerator_t generator, float* results, size_t count,
                                       float mean, float deviation) {
  return random_api(generate_normal(generator, results, count, mean, deviation, true));
}

curandStatus_t curandGenerateLogNormalDouble(curandGenerator_t generator, double* results,
                                             size_t count, double mean, double deviation) {
  return random_api(generate_normal(generator, results, count, mean, deviation, true));
}
}

}  // namespace stages::cpu
