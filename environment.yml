# What dgprobe needs to build and run. `make` installs it into .toolchain/build.
channels: [conda-forge]
dependencies:
  - gxx_linux-64=15.3.0
  - sysroot_linux-64=2.28
  - cmake=4.4.4
  - ninja=1.13.2
  - libtorch=2.14.1=cpu_mkl*
  - mkl=2026.1.0
  - onednn=3.13.4=omp*
  - eigen=5.0.1
  - gudhi=3.11.0
  - libboost-headers=1.86.0
  - hdf5=2.2.0=nompi*
  - highfive=3.3.0
  - yaml-cpp=0.8.0
  - nlohmann_json=3.12.0
  - cli11=2.7.2
  - fmt=12.1.0
  - xxhash=0.8.3
  - libpng=1.6.59
  - zlib=1.3.2
  - gtest=1.17.0
  - gmock=1.17.0
  - benchmark=1.9.5
