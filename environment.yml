# What building and using cudastages needs. The launcher names the environment after this file's
# hash, so any edit here makes a new one. setup/*.txt list what is added to it: the headers of
# NVIDIA's libraries, and the packages for testing and linting.
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The compilers that cudastages drives. CUDA 12.9 is the last toolkit that targets Maxwell and
  # Pascal cards, and clang knows it.
  - cuda-version=12.9
  - cuda-nvcc=12.9
  - cuda-cuobjdump=12.9
  - cuda-nvdisasm=12.9
  - cuda-cupti-dev=12.9
  - cuda-profiler-api=12.9
  - gcc=14
  - gxx=14
  - clangxx=22
  - clang-tools=22 # clang links CUDA programs with its clang-linker-wrapper
  - libclang13=22 # a newer one would bring a second LLVM
  # Libraries
  - llvmdev=22
  - zlib=1.3
  - zstd=1.5
  - lz4-c=1
  - libxml2-devel=2
  - libboost-devel=1.91
  - eigen=3.4
  - fmt=12
  - nlohmann_json=3.12
  - tomlplusplus=3
  # Building
  - cmake=4
  - ninja=1
