#pragma once

#include <map>

#include "stages/runtime/cpu/cudart/call.hpp"
#include "stages/runtime/cpu/scheduler/work.hpp"

namespace stages::cpu {

// The objects that the program holds handles to. A handle is never used twice, so a stale one is
// always noticed.
template <class Handle, class Object>
class Handles {
 public:
  explicit Handles(const char* noun, cudaError_t if_unknown = cudaErrorInvalidResourceHandle)
      : noun_(noun), if_unknown_(if_unknown) {}

  Handle add(Object object) {
    objects_.emplace(next_ += kStep, std::move(object));
    return static_cast<Handle>(pointer_to(next_));
  }
  Object& at(const void* handle) {
    const u64 number = address_of(handle);
    if (const auto found = objects_.find(number); found != objects_.end()) return found->second;
    const bool existed = number > kFirst && number <= next_ && number % kStep == 0;
    fail(if_unknown_, "The {} {}.", noun_, existed ? "has been destroyed" : "was never created");
  }
  void remove(Handle handle) {
    at(handle);
    objects_.erase(address_of(handle));
  }
  void clear() { objects_.clear(); }

 private:
  static constexpr u64 kFirst = 0x1000;
  static constexpr u64 kStep = 16;

  const char* noun_;
  cudaError_t if_unknown_;
  std::map<u64, Object> objects_;
  u64 next_ = kFirst;
};

}  // namespace stages::cpu
