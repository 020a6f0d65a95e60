find_package(yaml-cpp CONFIG REQUIRED)
find_path(CAIRO_INCLUDE_DIR cairo.h PATH_SUFFIXES cairo REQUIRED)
find_library(CAIRO_LIBRARY cairo REQUIRED)
find_package(Freetype REQUIRED)
find_file(FONT DejaVuSans.ttf PATHS ${CMAKE_PREFIX_PATH} PATH_SUFFIXES fonts REQUIRED)

set(libexec ${PROJECT_BINARY_DIR}/libexec/dgprobe)

# Stages register themselves, so they are linked as objects: a library would drop them.
file(GLOB sources CONFIGURE_DEPENDS *.cpp common/*.cpp paper/*.cpp probe/*.cpp report/*.cpp sources/*.cpp)
add_library(stages OBJECT ${sources})
target_link_libraries(stages PUBLIC geometry pipeline_worker yaml-cpp::yaml-cpp OpenSSL::Crypto Freetype::Freetype ${CAIRO_LIBRARY})
target_include_directories(stages SYSTEM PRIVATE ${CAIRO_INCLUDE_DIR})
target_precompile_headers(stages PRIVATE <ATen/ATen.h> <filesystem> <ranges> <fmt/ranges.h> <nlohmann/json.hpp>)

add_executable(dgprobe-worker)
target_link_libraries(dgprobe-worker PRIVATE stages pipeline_worker)
set_target_properties(dgprobe-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${libexec})

# GUDHI's headers carry no version, so the one that counts stands for itself.
file(MD5 ${GUDHI_INCLUDE_DIR}/gudhi/ripser.h ripser_digest)
set_source_files_properties(versions.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS
  "DGPROBE_RIPSER=\"${ripser_digest}\";DGPROBE_FLAGS=\"${CMAKE_BUILD_TYPE} ${CMAKE_CXX_FLAGS}\"")

file(GLOB_RECURSE digested CONFIGURE_DEPENDS *.cpp *.hpp ../pipeline/*.cpp ../pipeline/*.hpp)
add_custom_command(OUTPUT ${libexec}/stages.json
  COMMAND dgprobe-worker --manifest ${PROJECT_SOURCE_DIR} ${libexec}/stages.json
  DEPENDS dgprobe-worker ${digested}
  COMMENT "Digesting each stage's code")
add_custom_target(manifest ALL DEPENDS ${libexec}/stages.json)

# The programs find their font and the built-in experiments relative to themselves.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/dgprobe ${libexec})
file(COPY ${FONT} DESTINATION ${libexec} FOLLOW_SYMLINK_CHAIN)
foreach(folder experiments data)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/dgprobe/${folder} SYMBOLIC)
endforeach()
