#pragma once

#include "stages/runtime/cpu/cudart/context.hpp"

namespace stages::cpu {

// What every function of cuBLAS, cuFFT and cuRAND does around its own work.

struct Status {
  int code;
  std::string_view name;
};
#define STATUS_OF(enumerator) \
  Status { enumerator, #enumerator }

// Thrown to end a library's function with this status.
struct LibraryFailure {
  Status status;
  std::string reason;  // whole sentences: the cause and the cure
};

template <class... Values>
[[noreturn]] void fail(Status status, fmt::format_string<Values...> reason, Values&&... values) {
  throw LibraryFailure{status, fmt::format(reason, std::forward<Values>(values)...)};
}

// What a library answers where the runtime API has an error.
struct Translation {
  Status bad_handle;
  Status bad_value;
  Status other;
};

// As `api`, but it returns the library's status, which is 0 for success.
int library_api(const Body& body, const Translation& translation, Origin origin);

}  // namespace stages::cpu
