#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dgprobe::pipeline {

/// The fewest insertions, deletions and substitutions that turn `a` into `b`.
size_t edit_distance(std::string_view a, std::string_view b);

/// The valid name that is nearest to `name`, ignoring case. Empty if there are no valid names.
std::string nearest(std::string_view name, const std::vector<std::string>& valid);

/// "unknown `what` 'name'; did you mean '...'?", followed by the valid names if they are few.
std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& valid);

/// The `name` of each element.
template <class Named>
std::vector<std::string> names_of(const std::vector<Named>& elements) {
  std::vector<std::string> names;
  names.reserve(elements.size());
  for (const Named& element : elements) names.push_back(element.name);
  return names;
}

/// The element called `name`, or null.
template <class Named>
const Named* find_named(const std::vector<Named>& elements, std::string_view name) {
  for (const Named& element : elements) {
    if (element.name == name) return &element;
  }
  return nullptr;
}

}  // namespace dgprobe::pipeline
