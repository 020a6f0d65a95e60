#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <stdexcept>

namespace dgprobe {

/// Throws std::invalid_argument, with the file's path and then the cause.
template <class... Arguments>
[[noreturn]] void refuse(const std::filesystem::path& path, fmt::format_string<Arguments...> reason,
                         Arguments&&... arguments) {
  throw std::invalid_argument(path.string() + " " +
                              fmt::format(reason, std::forward<Arguments>(arguments)...));
}

}  // namespace dgprobe
