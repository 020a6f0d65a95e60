#include "stages/lib/formats/number.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <regex>
#include <string>

namespace dgprobe {
namespace {

constexpr size_t kLongest = 400;

/// Takes out the marks between thousands, which must be where those go.
bool ungroup(std::string& text, char decimal, std::string_view marks) {
  const size_t first = text.find_first_of(marks);
  if (first == std::string::npos) return true;
  const size_t start = text.starts_with('-') ? 1 : 0;
  const size_t end = std::min(text.find(decimal), text.size());
  if (first == start || first > start + 3 || first > end || (end - first) % 4 != 0 ||
      text[start] == '0' || text.find_first_of("eE") != std::string::npos)
    return false;
  for (size_t place = end; place != first;) {
    place -= 4;
    if (text[place] != text[first]) return false;
    text.erase(place, 1);
  }
  return true;
}

std::optional<double> parse(std::string text, char decimal, std::string_view thousands) {
  if (!ungroup(text, decimal, thousands)) return std::nullopt;
  std::ranges::replace(text, decimal, '.');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

Number::Number(std::string_view cell) {
  if (cell.size() > kLongest || cell.ends_with(',')) return;
  std::string text(cell.starts_with('+') ? cell.substr(1) : cell);
  if (std::ranges::any_of(text, [](unsigned char c) { return c >= 0x80; })) {
    boost::replace_all(text, "−", "-");
    for (const char* space : {"\u00a0", "\u202f"}) boost::replace_all(text, space, "'");
  }
  with_point = parse(text, '.', ",'");
  // Without a decimal comma, "1 234" may as well be two numbers.
  with_comma = parse(text, ',', text.contains(',') ? ".' " : ".'");
}

bool is_like_a_number(std::string_view cell) {
  static const std::regex pattern(
      R"(\W{0,4}\d+[.,]\d+\D{0,4}|[-+.\d][-+.\deE]*[,;\s][-+.\deE,;\s]*)");
  return Number(cell).exists() ||
         (cell.size() <= kLongest && std::regex_match(cell.begin(), cell.end(), pattern));
}

}  // namespace dgprobe
