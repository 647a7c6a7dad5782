#pragma once

#include <memory>
#include <span>
#include "stages/runtime/cpu/base/numbers.hpp"

namespace stages::cpu {

// The words of a cuRAND generator, in the order in which a GPU hands them out. Thousands of threads
// each have a stream of their own, and take turns.
class RandomStreams {
 public:
  virtual ~RandomStreams() = default;

  // Fills `words` for the next result. Normal numbers are made in pairs, and both results of a pair
  // get the same words. Returns which of the two this one is.
  virtual int take(std::span<u32> words, bool in_pairs) = 0;

  u64 position = 0;  // as curandSetGeneratorOffset counts
};

std::unique_ptr<RandomStreams> xorwow_streams(u64 seed, u64 position);
std::unique_ptr<RandomStreams> philox_streams(u64 seed, u64 position);

}  // namespace stages::cpu
