cmake_minimum_required(VERSION 4.4)
project(dgprobe VERSION 0.3.0 LANGUAGES C CXX)

option(DGPROBE_LIBRARY_ONLY "Build only stages/lib, with whatever optional parts are found" OFF)
set(DGPROBE_TORCH "" CACHE PATH "The folder torch/ of PyTorch's wheel, in place of a LibTorch package")
option(DGPROBE_TESTS "Offer the tests and benchmarks as targets" ON)
if(NOT DGPROBE_LIBRARY_ONLY)
  set(DGPROBE_COMPONENTS REQUIRED)
endif()

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "dgprobe needs GCC 16 or newer. `make build` installs it.")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# LibTorch embeds another oneDNN, whose template symbols must not be mixed with ours.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# HDF5 sets this later. Without it here, configuring again would change every compile command.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_path(JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
find_path(FMT_INCLUDE_DIR fmt/format.h REQUIRED)
find_library(FMT_LIBRARY fmt)

add_library(dgprobe_options INTERFACE)
target_include_directories(dgprobe_options INTERFACE ${PROJECT_SOURCE_DIR})
# A stage learns its own file's name from the compiler, relative to the root.
target_compile_options(dgprobe_options INTERFACE -Wall -Wextra -Wshadow
                       -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
# The pinned libraries win over whatever LD_LIBRARY_PATH holds.
target_link_options(dgprobe_options INTERFACE LINKER:--disable-new-dtags LINKER:--as-needed)
target_include_directories(dgprobe_options SYSTEM INTERFACE ${JSON_INCLUDE_DIR} ${FMT_INCLUDE_DIR})
target_link_libraries(dgprobe_options INTERFACE Threads::Threads)
if(FMT_LIBRARY)
  target_link_libraries(dgprobe_options INTERFACE ${FMT_LIBRARY})
else()
  target_compile_definitions(dgprobe_options INTERFACE FMT_HEADER_ONLY)
endif()

add_subdirectory(stages/lib)
if(NOT DGPROBE_LIBRARY_ONLY)
  add_subdirectory(pipeline)
  add_subdirectory(cli)
  add_subdirectory(stages)
  include(packaging/install.cmake)
endif()
if(DGPROBE_TESTS)
  add_subdirectory(tests)
endif()
