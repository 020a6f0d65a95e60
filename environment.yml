# What dgprobe needs. `make` installs it into .toolchain/build, and `make install` takes the part
# above the comment. packaging/recipe.yaml has the same pins.
channels: [conda-forge]
dependencies:
  - libtorch=2.14.1=cpu_mkl*
  - mkl=2026.1.0
  - onednn=3.13.4=omp*
  - hdf5=2.2.0=nompi*
  - yaml-cpp=0.8.0
  - fmt=12.1.0
  - xxhash=0.8.3
  - libpng=1.6.59
  - libjpeg-turbo=3.2.0
  - libexif=0.6.26
  - libtiff=4.7.2
  - libwebp-base=1.6.0
  - leptonica=1.87.0
  - assimp=6.0.5
  - libzip=1.12.1
  - zlib=1.3.2
  - libcurl=8.23.0
  - openssl=3.6.5
  - cairo=1.18.6
  - freetype=2.14.3
  - libstdcxx>=16.2.0
  # Only to build.
  - gxx_linux-64=16.2.0
  - sysroot_linux-64=2.28
  - cmake=4.4.4
  - ninja=1.13.2
  - patchelf=0.19.2
  - font-ttf-dejavu-sans-mono=2.37
  - eigen=5.0.1
  - gudhi=3.11.0
  - libboost-headers=1.91.0
  - highfive=3.3.0
  - nlohmann_json=3.12.0
  - cli11=2.7.2
  - gtest=1.18.0
  - benchmark=1.9.5
