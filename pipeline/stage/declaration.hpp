// What a stage says about itself, once, beside its code. Validation, keys, the time estimate and
// the reference page all read this, through the manifest.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "pipeline/core/json.hpp"

namespace dgprobe::pipeline {

/// The last three name things on disk. A key holds their content, and never their path.
enum class Type : std::uint8_t { integer, real, boolean, text, file, folder, files };

struct Param {
  std::string name;
  Type type = Type::integer;
  Json fallback{};  ///< Null makes the parameter required.
  std::string doc{};
  bool list = false;
  double min = std::numeric_limits<double>::lowest();
  double max = std::numeric_limits<double>::max();
  std::vector<std::string> choices{};
  /// A fact of one of the node's inputs, such as "timesteps", that the value must stay below.
  std::string below{};
  /// The files of a folder that count, by their lower-case extension.
  std::vector<std::string> extensions{};
  /// The stage opens these files by itself, so their paths count as they were given, and so do
  /// hidden files.
  bool by_path = false;
  /// The stage runs once for each of these files, under a key of its own.
  bool each = false;
  /// If not empty, a folder may be named as a model on the Hugging Face Hub. Of each of these lists
  /// of paths, the first that it has is downloaded.
  std::vector<std::vector<std::string>> hub_files{};
  /// Whether the experiment's parameter of the same name, if it has one, replaces the fallback.
  bool inherits = false;
  /// It is not the stage's own, but one that a node of an open stage gave.
  bool open = false;

  [[nodiscard]] bool is_path() const { return type >= Type::file; }
};

/// The fallback of a path parameter that may be left out.
inline Json no_files() { return {{"path", ""}, {"files", Json::array()}}; }

/// A node's output is a list of labelled items, such as the images of a data set.
struct Input {
  std::string name;
  /// The kind of output, or the name of the stage, that may be connected. Empty for any.
  std::string accepts;
  /// The stage runs once for each item, under a key of its own.
  bool each = false;
  /// Several nodes, or a whole grid, may be connected.
  bool many = false;
  /// It may be left out, and so may a node whose optional model could not be downloaded.
  bool optional = false;
  /// The stage is told what the input left out.
  bool sees_left_out = false;
  /// The stage runs it, and so runs on the device that the user chose.
  bool on_device = false;
};

/// A guess at the work for one item, in network passes: `passes` times the named parameters, unless
/// the node has the fact `passes`. It orders the queue and estimates the time, and has no effect on
/// results.
struct Cost {
  double passes = 0;
  std::vector<std::string> times{};
  /// It gives the network one vector of an item at a time.
  bool alone = false;
};

/// What a task should be given. A stage declares its own, and the fact `needs` of the node or of
/// one of its inputs replaces them. None has any effect on results, beyond their rounding.
struct Needs {
  int64_t threads = 1;
  /// It gets up to this many where cores would otherwise be idle.
  int64_t most_threads = 1;
  /// Bytes, beside those for each item of a batch.
  int64_t memory = 256 << 20;
  int64_t memory_per_item = 0;
  /// The most items that it would take at once, if there is room.
  int64_t batch = 1;
  /// About the work of one pass, which weighs the tasks of different models.
  double gflop = 0.1;
  /// What a pass took on one core, in a full batch and by itself, or 0 if it was not timed.
  double seconds = 0;
  double seconds_alone = 0;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Needs, threads, most_threads, memory, memory_per_item, batch,
                                 gflop, seconds, seconds_alone)
};

struct Declaration {
  std::string name;
  std::string summary;
  std::vector<Input> inputs{};
  std::vector<Param> params{};
  std::string output;  ///< The kind of the output.
  std::string writes{};
  std::vector<std::string> quantities{};
  Cost cost{};
  Needs needs{};
  /// A node may give it any inputs and further parameters. It runs in the experiment's folder, and
  /// uses neither the device nor the worker's libraries.
  bool open = false;
  /// It runs on the user's device whatever its inputs. The fact of this name replaces both.
  bool on_device = false;

  // Filled in by the registry and the build.
  bool inspects = false;
  bool batches = false;
  std::string source{};
  std::string code{};
};

void to_json(Json& json, const Declaration& stage);
void from_json(const Json& json, Declaration& stage);

/// "an integer", "a list of numbers", and so on.
std::string describe_type(const Param& param);

}  // namespace dgprobe::pipeline
