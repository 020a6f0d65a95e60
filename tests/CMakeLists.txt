# `make build` leaves all of these out.
add_custom_target(tests)

function(add_test_program name)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  add_dependencies(tests ${name})
endfunction()

function(use_library name)
  target_link_libraries(${name} PRIVATE geometry ${ARGN})
endfunction()

find_package(benchmark CONFIG REQUIRED)
add_test_program(pass_benchmark benchmarks/pass_benchmark.cpp)
use_library(pass_benchmark benchmark::benchmark)
add_test_program(run_passes reference/run_passes.cpp)
use_library(run_passes)
