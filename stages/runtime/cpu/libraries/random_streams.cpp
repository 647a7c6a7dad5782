#include "stages/runtime/cpu/libraries/random_streams.hpp"
#include <array>
#include <bit>
#include <utility>
#include <vector>

namespace stages::cpu {

// The constants are those of curand_kernel.h. The order is as recorded on an H100.
namespace {

// Marsaglia's xorwow: a shift register, plus a counter.
using Shifted = std::array<u32, 5>;
constexpr u32 kCounterStep = 362437;

Shifted shifted_once(const Shifted& v) {
  const u32 t = v[0] ^ v[0] >> 2;
  return {v[1], v[2], v[3], v[4], v[4] ^ v[4] << 4 ^ t ^ t << 1};
}

// Many shifts at once. They are linear, so it is enough to know what becomes of each single bit.
struct Leap {
  std::array<Shifted, 160> of_bit{};

  static Leap of_one() {
    Leap leap;
    for (std::size_t bit = 0; bit < leap.of_bit.size(); ++bit) {
      leap.of_bit[bit][bit / 32] = 1U << bit % 32;
      leap.of_bit[bit] = shifted_once(leap.of_bit[bit]);
    }
    return leap;
  }

  Shifted operator()(const Shifted& v) const {
    Shifted result{};
    for (std::size_t word = 0; word < v.size(); ++word) {
      for (u32 bits = v[word]; bits != 0; bits &= bits - 1) {
        const Shifted& term = of_bit[32 * word + std::countr_zero(bits)];
        for (std::size_t i = 0; i < v.size(); ++i) result[i] ^= term[i];
      }
    }
    return result;
  }

  Leap doubled() const {
    Leap twice = *this;
    for (Shifted& image : twice.of_bit) image = (*this)(image);
    return twice;
  }
};

class Xorwow final : public RandomStreams {
 public:
  Xorwow(u64 seed, u64 start) {
    position = start;
    const u32 low = (static_cast<u32>(seed) ^ 0xAAD26B49) * 1099087573U;
    const u32 high = (static_cast<u32>(seed >> 32) ^ 0xF7DCEFDD) * 2591861531U;
    const u64 rounds = start / kStreams;
    State state{
        {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low},
        static_cast<u32>(6615241 + low + high + rounds * kCounterStep)};
    Leap leap = Leap::of_one();
    for (int bit = 0; bit < kBitsBetweenStreams; ++bit, leap = leap.doubled()) {
      if (bit < 64 && (rounds >> bit & 1) != 0) state.shifted = leap(state.shifted);
    }
    for (u64 stream = 0; stream < kStreams; ++stream, state.shifted = leap(state.shifted)) {
      streams_.push_back(state);
      if (stream < start % kStreams) streams_.back().next();
    }
  }

  int take(std::span<u32> words, bool in_pairs) override {
    // The caller still holds the words of the first of a pair.
    if (in_pairs && std::exchange(within_pair_, !within_pair_)) return 1;
    State& stream = streams_[position++ % kStreams];
    for (u32& word : words) word = stream.next();
    return 0;
  }

 private:
  static constexpr u64 kStreams = 4096;
  static constexpr int kBitsBetweenStreams = 67;

  struct State {
    Shifted shifted;
    u32 counter;

    u32 next() {
      shifted = shifted_once(shifted);
      return shifted[4] + (counter += kCounterStep);
    }
  };

  std::vector<State> streams_;
  bool within_pair_ = false;
};

// Philox 4x32 with 10 rounds, of Salmon and others. A stream makes four results in each turn.
class Philox final : public RandomStreams {
 public:
  Philox(u64 seed, u64 start) : seed_(seed), words_used_(kStreams) {
    position = start;
    for (u64 stream = 0; stream < kStreams; ++stream)
      words_used_[stream] = 4 * (start / 4 / kStreams + (stream < start / 4 % kStreams ? 1 : 0));
  }

  int take(std::span<u32> words, bool in_pairs) override {
    const u64 together = in_pairs ? 2 : 1;
    const u64 stream = position / 4 % kStreams;
    const u64 place = position++ % 4;
    u64 index = words_used_[stream] + place / together * words.size();
    for (u32& word : words) word = word_at(stream, index++);
    if (place == 3) words_used_[stream] += 4 / together * words.size();
    return static_cast<int>(place % together);
  }

 private:
  static constexpr u64 kStreams = 65536;

  u32 word_at(u64 stream, u64 index) {
    const std::array<u32, 4> counter = {static_cast<u32>(index / 4),
                                        static_cast<u32>(index / 4 >> 32), static_cast<u32>(stream),
                                        0};
    if (counter != last_counter_) last_words_ = encrypted(last_counter_ = counter);
    return last_words_[index % 4];
  }

  std::array<u32, 4> encrypted(std::array<u32, 4> v) const {
    std::array key = {static_cast<u32>(seed_), static_cast<u32>(seed_ >> 32)};
    for (int round = 0; round < 10; ++round, key[0] += 0x9E3779B9, key[1] += 0xBB67AE85) {
      const u64 first = u64{0xD2511F53} * v[0];
      const u64 second = u64{0xCD9E8D57} * v[2];
      v = {static_cast<u32>(second >> 32) ^ v[1] ^ key[0], static_cast<u32>(second),
           static_cast<u32>(first >> 32) ^ v[3] ^ key[1], static_cast<u32>(first)};
    }
    return v;
  }

  u64 seed_;
  std::vector<u64> words_used_;  // by stream
  std::array<u32, 4> last_counter_{0, 0, 0, 1};
  std::array<u32, 4> last_words_{};
};

}  // namespace

std::unique_ptr<RandomStreams> xorwow_streams(u64 seed, u64 position) {
  return std::make_unique<Xorwow>(seed, position);
}
std::unique_ptr<RandomStreams> philox_streams(u64 seed, u64 position) {
  return std::make_unique<Philox>(seed, position);
}

}  // namespace stages::cpu
