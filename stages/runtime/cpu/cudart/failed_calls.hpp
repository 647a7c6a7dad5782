#pragma once

#include "stages/runtime/cpu/cudart/call.hpp"

namespace stages::cpu {

// A failed call is written to the journal at once, since the program may hang or crash because of
// it. cudastages drops it if the source uses the call's result, or if the program later asks for
// the error.
void note_failed_call(const Failure& failure);
// The libraries return a status of their own, and cudaGetLastError does not give it.
void note_failed_library_call(std::string_view status, const std::string& reason);

// `kernel<<<…>>>()` has no result, so its error goes unnoticed unless the program asks for it.
void note_failed_launch(const std::string& kernel, const Failure& failure);
// The program has asked for this thread's last error.
void note_error_seen();

}  // namespace stages::cpu
