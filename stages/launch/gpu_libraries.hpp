#pragma once

#include "stages/system/files.hpp"
#include "stages/system/process.hpp"

namespace stages::launch {

// The environment has only link stubs of cuBLAS, cuFFT and cuRAND. If the program needs one of
// those libraries and the system does not know it, this finds it in another toolkit, or fetches it
// with conda, and tells the command where it is. Throws Error if it can do neither.
void provide_gpu_libraries(const fs::path& program, Command& command);

// Whether one of these arguments of -l is such a library. The program then cannot start without it,
// even if it never calls it.
bool names_gpu_library(const std::vector<std::string>& names);

}  // namespace stages::launch
