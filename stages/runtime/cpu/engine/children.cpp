#include "stages/runtime/cpu/engine/children.hpp"
#include <algorithm>
#include "stages/runtime/cpu/memory/address_space.hpp"

namespace stages::cpu {

u64 Children::add_buffer(Child child) {
  const std::scoped_lock lock(mutex_);
  const u64 address = kDeviceRuntimeBuffers + next_address_;
  next_address_ += std::span(child.arguments).size_bytes();
  if (kDeviceRuntimeBuffers + next_address_ > kFunctionWindow)
    refuse("so many launches from one kernel");
  buffers_.emplace(address, std::move(child));
  return address;
}

Window Children::buffer_at(u64 address) {
  const std::scoped_lock lock(mutex_);
  auto found = buffers_.upper_bound(address);
  if (found == buffers_.begin()) return {};
  const std::span bytes = std::as_writable_bytes(std::span((--found)->second.arguments));
  return {found->first, bytes.size(), bytes.data()};
}

std::optional<Child> Children::take_buffer(u64 address) {
  const std::scoped_lock lock(mutex_);
  const auto entry = buffers_.extract(address);
  return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
}

void Children::submit(Child child, bool in_tail) {
  const std::scoped_lock lock(mutex_);
  (in_tail ? tail_ : submitted_).push_back(std::move(child));
}

std::vector<Child> Children::take_all() {
  const std::scoped_lock lock(mutex_);
  std::ranges::move(std::exchange(tail_, {}), std::back_inserter(submitted_));
  return std::exchange(submitted_, {});
}

void Children::set_last_error(u64 thread, cudaError_t error) {
  const std::scoped_lock lock(mutex_);
  last_errors_[thread] = error;
}

cudaError_t Children::last_error(u64 thread) {
  const std::scoped_lock lock(mutex_);
  return last_errors_.contains(thread) ? last_errors_[thread] : cudaSuccess;
}

}  // namespace stages::cpu
