#pragma once

#include "stages/runtime/cpu/ir/program.hpp"

namespace stages::cpu {

// Some of Routine::registers.
class RegisterSet {
 public:
  explicit RegisterSet(std::size_t size = 0) : words_(size / 64 + 1) {}

  bool has(int number) const { return (words_[number / 64] >> number % 64 & 1) != 0; }
  void add(int number) { words_[number / 64] |= u64{1} << number % 64; }
  void remove(int number) { words_[number / 64] &= ~(u64{1} << number % 64); }
  bool add_all(const RegisterSet& other);  // true if it grew

 private:
  std::vector<u64> words_;
};

// Which registers of a routine hold a value that a thread may still read.
class Liveness {
 public:
  explicit Liveness(const Routine& routine);

  const RegisterSet& at_start(int block) const { return at_start_[block]; }
  RegisterSet after(int block, const Op& op) const;
  // Those that may have been written since the last barrier, or since the start.
  RegisterSet changed_before(int block, const Op& op) const;

  bool is_read(int number) const { return read_.has(number); }
  // Whether the op's guard lets older lanes of this result live on.
  bool keeps_other_lanes(const Op& op, int result) const;

 private:
  RegisterSet live_before(int block, std::size_t position) const;
  RegisterSet changed_before(int block, std::size_t position) const;

  const Routine& routine_;
  std::vector<const Op*> first_writers_;
  RegisterSet read_;
  std::vector<RegisterSet> at_start_;
  std::vector<RegisterSet> changed_at_start_;
};

}  // namespace stages::cpu
