# `make build` leaves all of these out.
add_custom_target(tests)

function(add_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  add_executable(${name} EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  add_dependencies(tests ${name})
endfunction()

find_package(benchmark CONFIG ${DGPROBE_COMPONENTS})
if(benchmark_FOUND)
  add_test_program(pass_benchmark SOURCES benchmarks/pass_benchmark.cpp ../pipeline/core/memory.cpp
                   LIBRARIES geometry benchmark::benchmark)
endif()
add_test_program(run_passes SOURCES reference/run_passes.cpp LIBRARIES geometry)
if(DGPROBE_LIBRARY_ONLY)
  return()
endif()

find_package(GTest CONFIG REQUIRED)

add_test_program(stage_benchmark SOURCES benchmarks/stage_benchmark.cpp
                 LIBRARIES geometry pipeline benchmark::benchmark)
target_compile_definitions(stage_benchmark PRIVATE BUILD_FOLDER="${PROJECT_BINARY_DIR}")

add_test_program(library_tests SOURCES library/*.cpp LIBRARIES geometry pipeline GTest::gmock_main)
target_compile_definitions(library_tests PRIVATE DATA_FOLDER="${PROJECT_SOURCE_DIR}/data")
target_precompile_headers(library_tests PRIVATE <ATen/ATen.h> <gmock/gmock.h>)

add_test_program(toy_worker SOURCES engine/toy/*.cpp LIBRARIES pipeline_worker)
add_custom_command(TARGET toy_worker POST_BUILD VERBATIM
  COMMAND toy_worker --manifest ${PROJECT_SOURCE_DIR} $<TARGET_FILE:toy_worker>.json)
add_test_program(engine_tests SOURCES engine/*.cpp LIBRARIES pipeline GTest::gmock_main)
target_compile_definitions(engine_tests PRIVATE TOY_WORKER="$<TARGET_FILE:toy_worker>")
target_precompile_headers(engine_tests PRIVATE <fmt/ranges.h> <gmock/gmock.h> <nlohmann/json.hpp>)
add_dependencies(engine_tests toy_worker)

set(weight_readers binary_file.cpp pickle.cpp safetensors.cpp state_dict.cpp torch_archive.cpp
                   ../network/exported/archive.cpp ../network/exported/program.cpp)
list(TRANSFORM weight_readers PREPEND ${PROJECT_SOURCE_DIR}/stages/lib/formats/)
add_library(fuzzed_readers OBJECT EXCLUDE_FROM_ALL ${weight_readers})
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
target_link_libraries(fuzzed_readers PUBLIC dgprobe_options torch)
# With sanitizers, GCC warns of its own <regex>.
target_compile_options(fuzzed_readers PUBLIC -O1 ${sanitizers} PRIVATE -fsanitize-coverage=trace-pc -Wno-maybe-uninitialized)
target_link_options(fuzzed_readers PUBLIC ${sanitizers})
set_target_properties(fuzzed_readers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_test_program(fuzz_weights SOURCES fuzz/fuzz_weights.cpp LIBRARIES fuzzed_readers)

# With this folder on LD_LIBRARY_PATH, dgprobe finds a GPU.
add_library(stand_in_driver MODULE EXCLUDE_FROM_ALL gpu/driver.cpp)
add_library(stand_in_back_end MODULE EXCLUDE_FROM_ALL gpu/back_end.cpp)
target_link_libraries(stand_in_back_end PRIVATE dgprobe_options torch)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY gpu)
set_target_properties(stand_in_back_end PROPERTIES OUTPUT_NAME torch_cuda LIBRARY_OUTPUT_DIRECTORY gpu)
add_dependencies(tests stand_in_driver stand_in_back_end)

add_test_program(example_worker SOURCES ../examples/noise_norm.cpp LIBRARIES stages pipeline_worker)
add_test_program(contraction SOURCES ../examples/library/contraction.cpp LIBRARIES geometry)
