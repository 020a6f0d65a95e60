#include "pipeline/store/held_arrays.hpp"

#include <fmt/format.h>

#include <bit>
#include <ranges>
#include <stdexcept>

namespace dgprobe::pipeline {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <class T>
std::vector<T> from_bytes(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

void append_field(std::string& artifact, std::string_view field) {
  const auto size = static_cast<uint32_t>(field.size());
  artifact += bytes_of(std::span(&size, 1));
  artifact += field;
}

std::string_view take(std::string_view& rest, size_t size) {
  if (size > rest.size()) throw std::runtime_error("an item of a pack is cut short");
  return std::exchange(rest, rest.substr(size)).substr(0, size);
}

std::string_view take_field(std::string_view& rest) {
  uint32_t size = 0;
  take(rest, sizeof size).copy(reinterpret_cast<char*>(&size), sizeof size);
  return take(rest, size);
}

}  // namespace

std::vector<int64_t> HeldArray::shape() const { return from_bytes<int64_t>(sizes); }

template <class T>
std::vector<T> HeldArray::values() const {
  if ((type == kTypeLetter<std::string>) != std::is_same_v<T, std::string>)
    throw std::runtime_error(fmt::format("{} cannot be read as both text and numbers", path));
  std::vector<T> result;
  if constexpr (std::is_same_v<T, std::string>) {
    for (const auto text : std::views::split(bytes, '\0'))
      result.emplace_back(std::from_range, text);
    if (!result.empty()) result.pop_back();
  } else {
    with_type(type, [&]<class Stored>(const Stored&) {
      if constexpr (std::is_arithmetic_v<Stored>) result.assign_range(from_bytes<Stored>(bytes));
    });
  }
  return result;
}

template <class T>
void append_array(std::string& artifact, std::string_view path, std::span<const T> values,
                  std::span<const int64_t> shape) {
  append_field(artifact, path);
  artifact += kTypeLetter<T>;
  append_field(artifact, bytes_of(shape));
  if constexpr (std::is_same_v<T, std::string>) {
    std::string texts;
    for (const std::string& text : values) texts.append(text, 0, text.find('\0')) += '\0';
    append_field(artifact, texts);
  } else {
    append_field(artifact, bytes_of(values));
  }
}

std::vector<HeldArray> arrays_in(std::string_view artifact) {
  std::vector<HeldArray> arrays;
  while (!artifact.empty()) {
    arrays.push_back({.path = take_field(artifact),
                      .type = take(artifact, 1).front(),
                      .sizes = take_field(artifact),
                      .bytes = take_field(artifact)});
  }
  return arrays;
}

template std::vector<char> HeldArray::values() const;
template std::vector<float> HeldArray::values() const;
template std::vector<double> HeldArray::values() const;
template std::vector<int64_t> HeldArray::values() const;
template std::vector<std::string> HeldArray::values() const;

using Shape = std::span<const int64_t>;
template void append_array(std::string&, std::string_view, std::span<const char>, Shape);
template void append_array(std::string&, std::string_view, std::span<const float>, Shape);
template void append_array(std::string&, std::string_view, std::span<const double>, Shape);
template void append_array(std::string&, std::string_view, std::span<const int64_t>, Shape);
template void append_array(std::string&, std::string_view, std::span<const std::string>, Shape);

}  // namespace dgprobe::pipeline
