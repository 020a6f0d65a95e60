find_package(CLI11 CONFIG REQUIRED)
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED GLOBAL)
find_package(HDF5 CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_path(HIGHFIVE_INCLUDE_DIR highfive/highfive.hpp REQUIRED)

# The side that a worker links. It alone needs HDF5.
set(worker_sources
    ${CMAKE_CURRENT_SOURCE_DIR}/run/build_id.cpp ${CMAKE_CURRENT_SOURCE_DIR}/run/worker.cpp
    ${CMAKE_CURRENT_SOURCE_DIR}/stage/context.cpp 
    ${CMAKE_CURRENT_SOURCE_DIR}/stage/stage.cpp ${CMAKE_CURRENT_SOURCE_DIR}/store/artifact.cpp)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
set(fetch_sources ${CMAKE_CURRENT_SOURCE_DIR}/hub/download.cpp ${CMAKE_CURRENT_SOURCE_DIR}/hub/http.cpp
                  ${CMAKE_CURRENT_SOURCE_DIR}/hub/main.cpp)
list(REMOVE_ITEM sources ${worker_sources} ${fetch_sources} ${CMAKE_CURRENT_SOURCE_DIR}/cli/main.cpp)
add_library(pipeline STATIC ${sources})
target_link_libraries(pipeline PUBLIC dgprobe_options PRIVATE yaml-cpp::yaml-cpp)
target_compile_definitions(pipeline PUBLIC DGPROBE_VERSION="${PROJECT_VERSION}")
target_precompile_headers(pipeline PRIVATE <algorithm> <chrono> <filesystem> <map> <ranges> <set>
                          <fmt/ranges.h> <nlohmann/json.hpp>)

add_library(pipeline_worker STATIC ${worker_sources})
target_include_directories(pipeline_worker SYSTEM PRIVATE ${HIGHFIVE_INCLUDE_DIR})
target_link_libraries(pipeline_worker PUBLIC pipeline PRIVATE hdf5-shared)
target_link_options(pipeline_worker INTERFACE LINKER:--build-id)

add_executable(dgprobe cli/main.cpp)
target_link_libraries(dgprobe PRIVATE pipeline CLI11::CLI11)
set_target_properties(dgprobe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(dgprobe-fetch ${fetch_sources})
target_link_libraries(dgprobe-fetch PRIVATE pipeline CURL::libcurl OpenSSL::Crypto)
set_target_properties(dgprobe-fetch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/dgprobe)
