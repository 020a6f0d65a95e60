#pragma once

#include <map>
#include <string>

#include "stages/report/selection.hpp"

namespace dgprobe {

/// The measurements of one model, as `collect` keeps them for tables that span several.
struct Findings {
  std::string name;
  std::string settings;  ///< The counts that were used, in words.
  double dimension = 0;  ///< D
  Selection all;

  static Findings read(const pipeline::InputItem& item);
  /// Those of an input, by name.
  static std::vector<Findings> read_all(const Context& context, const std::string& input);
  void write(ArtifactWriter& artifact) const;
};

inline Input findings_input(std::string name) {
  return {.name = std::move(name), .accepts = "findings", .many = true, .optional = true};
}

}  // namespace dgprobe
