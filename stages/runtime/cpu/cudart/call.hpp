#pragma once

#include <cuda_runtime_api.h>
#include <fmt/format.h>
#include <functional>
#include <source_location>
#include <string>

#include "stages/runtime/cpu/base/finding.hpp"

namespace stages::cpu {

// What every function of the runtime API does around its own work: it takes the lock, notes the
// time, and turns a Failure into an error code.

struct Context;

// Thrown to end a call of the API with this error.
struct Failure {
  cudaError_t error;
  std::string reason;       // whole sentences: the cause and the cure
  bool is_mistake = false;  // no program makes this call in order to see whether it works
  bool noted = false;       // it is in the journal already
};

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw Failure{otherwise};
}

template <class... Values>
[[noreturn]] void fail(cudaError_t error, fmt::format_string<Values...> reason,
                       Values&&... values) {
  throw Failure{error, fmt::format(reason, std::forward<Values>(values)...)};
}

inline void require_device(int device) {
  if (device != 0)
    fail(cudaErrorInvalidDevice, "There is no device {}. The only device has the number 0.",
         device);
}

// A result that the caller wants through a pointer.
template <class T>
T& out(T* pointer) {
  if (pointer == nullptr)
    fail(cudaErrorInvalidValue, "A pointer is null. Pass the address of a variable, as in &value.");
  return *pointer;
}

// A function of the API, and the place in the program that called it.
struct Origin {
  std::source_location function;
  const void* return_address;
};

using Body = std::function<void(Context&)>;
// Runs the body of an API function, unless the context has a sticky error, and notes its error.
cudaError_t api(const Body& body,
                Origin origin = {std::source_location::current(), __builtin_return_address(0)});
// The same, for a function that works even after a sticky error.
cudaError_t api_despite_fault(const Body& body, Origin origin = {std::source_location::current(),
                                                                 __builtin_return_address(0)});

// These are about the call that this thread is in.
bool inside_api();
std::string_view function_called();  // "cudaMalloc"
// Without the "_v2" that a header's macro has added.
inline std::string_view name_in_source(std::string_view function) {
  return function.substr(0, function.rfind("_v2"));
}
HostStack caller();
// For a launch with <<<>>>, whose direct caller is always the compiler's stub.
void set_caller(const void* return_address);

// For macros that define functions: it unpacks a list of parameters.
#define WITHOUT_BRACKETS(...) __VA_ARGS__

cudaError_t& last_error();  // of this thread

}  // namespace stages::cpu
