# The libraries lie in the same prefix as the compiler: the environment of environment.yml.
cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
cmake_path(GET compiler_folder PARENT_PATH ENVIRONMENT_PREFIX)
list(APPEND CMAKE_PREFIX_PATH "${ENVIRONMENT_PREFIX}")
set(ENVIRONMENT_CUDA_ROOT "${ENVIRONMENT_PREFIX}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux")

find_package(Boost 1.91 CONFIG REQUIRED)
find_package(Eigen3 3.4 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(LLVM CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_library(LZ4 lz4 REQUIRED)
find_library(ZSTD zstd REQUIRED)
