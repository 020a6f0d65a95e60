cmake_minimum_required(VERSION 4.4)
project(contraction LANGUAGES CXX)

find_package(dgprobe 0.3 REQUIRED)
add_executable(contraction contraction.cpp)
target_link_libraries(contraction PRIVATE dgprobe::geometry)

# The library is position-independent, so it can go into a plug-in or a Python module too.
add_library(contraction_module SHARED contraction.cpp)
target_link_libraries(contraction_module PRIVATE dgprobe::geometry)
target_link_options(contraction_module PRIVATE LINKER:--no-undefined)
