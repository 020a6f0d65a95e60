// A small artifact in memory. Making an HDF5 file takes a millisecond, which is more than a small
// model takes for a point, so the items of a large node are kept like this, back to back in packs.
//
// As bytes, each array is its path, its type, its shape and its values. The type is one letter, and
// each of the others follows its length in bytes, as a 32-bit number. All numbers are
// little-endian, and each text ends with a NUL.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dgprobe::pipeline {

template <class T>
constexpr char kTypeLetter = 's';
template <>
inline constexpr char kTypeLetter<char> = 'c';
template <>
inline constexpr char kTypeLetter<float> = 'f';
template <>
inline constexpr char kTypeLetter<double> = 'd';
template <>
inline constexpr char kTypeLetter<int64_t> = 'i';

/// Calls `visit` with a value of the type that has this letter.
template <class Visit>
void with_type(char letter, const Visit& visit) {
  if (letter == kTypeLetter<char>) visit(char{});
  if (letter == kTypeLetter<float>) visit(float{});
  if (letter == kTypeLetter<double>) visit(double{});
  if (letter == kTypeLetter<int64_t>) visit(int64_t{});
  if (letter == kTypeLetter<std::string>) visit(std::string());
}

/// A view of one array in the bytes of an artifact.
struct HeldArray {
  /// An attribute is an array with no axes, whose path is this and then its name.
  static constexpr char kAttribute = '/';

  std::string_view path;
  char type = 0;
  std::string_view sizes;
  std::string_view bytes;

  [[nodiscard]] std::vector<int64_t> shape() const;
  /// Numbers are converted to T.
  template <class T>
  [[nodiscard]] std::vector<T> values() const;
};

/// Adds an array to the bytes of an artifact.
template <class T>
void append_array(std::string& artifact, std::string_view path, std::span<const T> values,
                  std::span<const int64_t> shape);

/// In the order in which they were added. Throws if the bytes end too soon.
std::vector<HeldArray> arrays_in(std::string_view artifact);

}  // namespace dgprobe::pipeline
