#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace dgprobe::pipeline {

/// "512M", "1.5 GB" or "8GiB", all in powers of 1024, as bytes. A bare number is bytes.
std::optional<int64_t> parse_size(const std::string& text);
/// "90s", "30m", "1.5h" or "7d", as seconds. A bare number has no meaning, unless it is 0.
std::optional<int64_t> parse_duration(const std::string& text);

/// "812 B", "3.4 MiB".
std::string format_size(int64_t bytes);
/// "45 s", "3 min 20 s" or "2 h 5 min".
std::string format_duration(double seconds);
/// The present, as "2027-01-02T13:04:05Z".
std::string timestamp();

}  // namespace dgprobe::pipeline
