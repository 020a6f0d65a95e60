cmake_minimum_required(VERSION 3.25)
project(contraction LANGUAGES CXX)

find_package(dgprobe 0.2 REQUIRED)
add_executable(contraction contraction.cpp)
target_link_libraries(contraction PRIVATE dgprobe::geometry)
