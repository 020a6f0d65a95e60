find_package(CLI11 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(dgprobe ${sources})
target_link_libraries(dgprobe PRIVATE pipeline CLI11::CLI11)
target_precompile_headers(dgprobe PRIVATE <algorithm> <chrono> <filesystem> <map> <ranges> <set>
                          <fmt/ranges.h> <nlohmann/json.hpp>)
set_target_properties(dgprobe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
