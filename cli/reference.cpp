#include "cli/reference.hpp"

#include <fmt/ranges.h>

#include "pipeline/core/error.hpp"
#include "pipeline/core/suggest.hpp"

namespace dgprobe::pipeline {
namespace {

std::string describe_values(const Param& param) {
  if (!param.choices.empty()) {
    return fmt::format("{}`{}`", param.list ? "a list of " : "", fmt::join(param.choices, "`, `"));
  }
  const Param unbounded;
  std::string text = describe_type(param);
  if (param.min != unbounded.min) text += fmt::format(" from {}", param.min);
  if (param.max != unbounded.max) text += fmt::format(" to {}", param.max);
  if (!param.below.empty()) text += ", below the input's " + param.below;
  return text;
}

std::string describe(const Declaration& stage) {
  std::string text = fmt::format("## {}\n\n{}\n\n", stage.name, stage.summary);
  for (const Input& input : stage.inputs) {
    text += fmt::format(
        "- Input `{}`: {}{}{}{}.\n", input.name, input.accepts, input.optional ? ", optional" : "",
        input.many ? ", from any number of nodes" : "", input.each ? ", point by point" : "");
  }
  text += fmt::format("- Output: {}.\n", stage.output);
  if (!stage.quantities.empty()) {
    text += fmt::format("- Quantities: `{}`.\n", fmt::join(stage.quantities, "`, `"));
  }
  if (!stage.writes.empty()) text += fmt::format("- Writes {}\n", stage.writes);
  if (stage.params.empty()) return text;

  text += "\n| parameter | values | default | meaning |\n|---|---|---|---|\n";
  for (const Param& param : stage.params) {
    std::string fallback = param.is_path() ? "none" : "`" + to_plain(param.fallback) + "`";
    if (param.fallback.is_null()) fallback = "required";
    text += fmt::format("| `{}` | {} | {}{} | {} |\n", param.name, describe_values(param),
                        param.inherits ? "the experiment's, or " : "", fallback, param.doc);
  }
  return text;
}

}  // namespace

std::string stage_reference(const Manifest& manifest, const std::string& only) {
  if (!only.empty()) {
    const Declaration* stage = find_named(manifest.stages, only);
    if (stage == nullptr) throw InputError(unknown_name("stage", only, names_of(manifest.stages)));
    return describe(*stage);
  }
  std::string text =
      "# Stages\n\n`dgprobe stages` prints this page from the stages' declarations.\n";
  for (const Declaration& stage : manifest.stages) text += "\n" + describe(stage);
  return text;
}

}  // namespace dgprobe::pipeline
