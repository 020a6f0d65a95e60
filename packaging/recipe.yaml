# `make package` builds this with rattler-build. The pins are those of environment.yml.
package:
  name: dgprobe
  version: 0.3.0

source:
  path: ..

build:
  number: 0
  script:
    - cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DDGPROBE_TESTS=OFF
      -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_CXX_FLAGS=
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build

requirements:
  build:
    - gxx_linux-64 16.2.0.*
    - sysroot_linux-64 2.28.*
    - cmake 4.4.4.*
    - ninja 1.13.2.*
  host:
    - libtorch 2.14.1.* cpu_mkl*
    - mkl 2026.1.0.*
    - onednn 3.13.4.* omp*
    - hdf5 2.2.0.* nompi*
    - yaml-cpp 0.8.0.*
    - fmt 12.1.0.*
    - xxhash 0.8.3.*
    - libpng 1.6.59.*
    - libjpeg-turbo 3.2.0.*
    - libexif 0.6.26.*
    - libtiff 4.7.2.*
    - libwebp-base 1.6.0.*
    - leptonica 1.87.0.*
    - assimp 6.0.5.*
    - libzip 1.12.1.*
    - zlib 1.3.2.*
    - libcurl 8.23.0.*
    - openssl 3.6.5.*
    - cairo 1.18.6.*
    - freetype 2.14.3.*
    - font-ttf-dejavu-sans-mono 2.37.*
    - eigen 5.0.1.*
    - gudhi 3.11.0.*
    - libboost-headers 1.91.0.*
    - highfive 3.3.0.*
    - nlohmann_json 3.12.0.*
    - cli11 2.7.2.*
  # The versions of these are in each result's key. The other libraries export their own bounds.
  run:
    - libtorch 2.14.1.* cpu_mkl*
    - mkl 2026.1.0.*
    - onednn 3.13.4.* omp*
    - cairo 1.18.6.*
  ignore_run_exports:
    from_package: [eigen, gudhi, highfive, nlohmann_json, cli11]

tests:
  - script:
      - cp -r "$PREFIX/share/dgprobe/data/fashion-ddpm" model
      - dgprobe probe --model model --quantities sigma_max
      - test -s out/curves.png

about:
  summary: Measures the local geometry that a diffusion model has learned
  license: MIT
  license_file: LICENSE
