#pragma once

#include <map>
#include <set>
#include <string>

#include "stages/common/arrays.hpp"
#include "stages/common/declare.hpp"

namespace dgprobe {

/// Small pictures of the points, where they are images. Each is a figure as HTML, or empty.
class Pictures {
 public:
  /// For the points with these labels.
  Pictures(const Context& context, const std::set<std::string>& labels);

  [[nodiscard]] std::string input(const std::string& label, const std::string& title,
                                  const std::string& caption) const;
  [[nodiscard]] bool are_codes() const;
  [[nodiscard]] std::string inversion(const std::string& label) const;
  [[nodiscard]] std::string map(const std::string& label) const;
  /// Each is scaled to its own largest value. There is also a sentence about them.
  [[nodiscard]] std::pair<std::string, std::string> directions(const std::string& label) const;

 private:
  /// That of a stage, if it has this array.
  [[nodiscard]] std::optional<ArtifactReader> artifact(const std::string& label, const char* stage,
                                                       const char* array) const;

  /// By label and stage. The points themselves have no stage.
  std::map<std::pair<std::string, std::string>, pipeline::InputItem> items_;
};

std::string gallery(const std::string& html);

}  // namespace dgprobe
