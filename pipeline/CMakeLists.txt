find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED GLOBAL)
find_package(HDF5 CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_path(HIGHFIVE_INCLUDE_DIR highfive/highfive.hpp REQUIRED)

# The side that a worker links. It alone needs HDF5.
set(worker_sources worker/batch.cpp worker/build_id.cpp worker/task_checks.cpp worker/task_runner.cpp worker/worker.cpp stage/command.cpp
                   stage/context.cpp stage/stage.cpp store/artifact.cpp)
set(fetch_sources hub/download.cpp hub/http.cpp hub/main.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources ${worker_sources} ${fetch_sources})

add_library(pipeline STATIC ${sources})
target_link_libraries(pipeline PUBLIC dgprobe_options PRIVATE yaml-cpp::yaml-cpp ${CMAKE_DL_LIBS})
target_compile_definitions(pipeline PUBLIC DGPROBE_VERSION="${PROJECT_VERSION}")
target_precompile_headers(pipeline PRIVATE <algorithm> <chrono> <filesystem> <map> <ranges> <set>
                          <fmt/ranges.h> <nlohmann/json.hpp>)

# As objects, since a library would drop the stage `command`, which registers itself.
add_library(pipeline_worker OBJECT ${worker_sources})
target_include_directories(pipeline_worker SYSTEM PRIVATE ${HIGHFIVE_INCLUDE_DIR})
target_link_libraries(pipeline_worker PUBLIC pipeline hdf5-shared)
target_precompile_headers(pipeline_worker PRIVATE <algorithm> <chrono> <filesystem> <map> <ranges> <set>
                          <fmt/ranges.h> <nlohmann/json.hpp>)
target_link_options(pipeline_worker INTERFACE LINKER:--build-id)

add_executable(dgprobe-fetch ${fetch_sources})
target_link_libraries(dgprobe-fetch PRIVATE pipeline CURL::libcurl OpenSSL::Crypto)
set_target_properties(dgprobe-fetch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/dgprobe)
