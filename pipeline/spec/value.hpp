#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/core/files.hpp"

namespace dgprobe::pipeline {

/// A file, or a command-line option, that values came from.
struct Origin {
  std::string name;
  fs::path folder;  ///< Relative paths start here.
};

struct Location {
  std::shared_ptr<const Origin> origin;
  int line = 0;  ///< From 1; 0 on the command line.

  static Location of_option(std::string option);
  [[nodiscard]] std::string text() const;
  /// Throws an InputError that starts with this location.
  [[noreturn]] void fail(const std::string& message) const;
};

/// YAML with the place of every value. Scalars stay text until a parameter's declared type reads
/// them, so `1e-4` is a number and `no` is a name wherever one is expected.
struct Value {
  enum class Kind : std::uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string text{};
  std::vector<Value> children{};
  Location where{};
  /// For the members of a map.
  std::string name{};
  Location name_where{};
  /// Where `$name` stood, if this value replaced it.
  Location used_at{};

  /// Text that is taken as it is, even if it starts with `$`.
  static Value literal(const std::string& text, Location where);
  static Value literals(const std::vector<std::string>& texts, const Location& where);

  /// A map's member, or null.
  [[nodiscard]] const Value* find(std::string_view member) const;
  /// A map's member, or a value of the null kind.
  [[nodiscard]] const Value& at(std::string_view member) const;
  /// A map's member, added if it is absent. Null becomes an empty map first.
  Value& operator[](const std::string& member);
  /// A map's members. Null has none, and anything else is an error that says `what` this is.
  [[nodiscard]] const std::vector<Value>& members(std::string_view what) const;
  /// Refuses a member that is not among `valid`.
  void check_members(std::string_view what, const std::vector<std::string>& valid) const;
  /// The scalars and maps in this value, through any nesting of lists. Null has none.
  [[nodiscard]] std::vector<const Value*> flattened() const;
  [[nodiscard]] const std::string& scalar(std::string_view what) const;

  [[nodiscard]] std::string describe() const;
  [[noreturn]] void fail(const std::string& message) const;
};

/// Aliases and `$name` both multiply values. Past this many, an experiment is refused.
constexpr size_t kMostValues = 500'000;
constexpr size_t kMostDepth = 64;

Value parse_yaml(const std::string& text, const Location& start);
Value read_yaml(const fs::path& path);

}  // namespace dgprobe::pipeline
