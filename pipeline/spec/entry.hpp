#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/spec/value.hpp"
#include "pipeline/stage/manifest.hpp"

namespace dgprobe::pipeline {

/// What a node asks for each of its tasks. 0 leaves it to the stage.
struct Resources {
  int64_t cpus = 0;
  int64_t memory = 0;
  int64_t seconds = 0;
  std::optional<int64_t> gpus{};
};

/// What an entry takes from the parts that it is in.
struct Placement {
  /// Where `publish: top` leads. Nothing if a part is not published: its nodes then run only if
  /// others need them.
  std::optional<fs::path> folder = fs::path();
  /// The run goes on without it if its model cannot be downloaded.
  bool optional = false;
};

// Each of these reads one of an experiment's `nodes`.
void check_name(const Value& yaml);
const Declaration& stage_of(const Value& yaml, const Manifest& manifest);
/// `true` is the folder `name`, `{to: other}` is another, and `top` is the output folder itself.
std::optional<fs::path> publish_folder(const Value& yaml, const fs::path& name);

/// One entry of an experiment's `nodes`, checked against its stage's declaration. It points into
/// the experiment and the manifest.
struct Entry {
  Entry(const Value& yaml, Placement placed, const Manifest& manifest);

  std::string name;
  Location where;
  std::shared_ptr<const Declaration> stage;
  /// For each input, the names of the entries that are connected to it.
  std::map<std::string, std::vector<const Value*>> inputs;
  std::map<std::string, const Value*> with;
  std::map<std::string, const Value*> grid;
  std::optional<fs::path> publish;
  Placement placement;
  Resources resources;
};

/// Orders entries so that each follows its inputs. Refuses unknown names, outputs of the wrong
/// kind, and cycles.
std::vector<const Entry*> in_dependency_order(const std::vector<Entry>& entries);

}  // namespace dgprobe::pipeline
