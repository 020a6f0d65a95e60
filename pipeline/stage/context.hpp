#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "pipeline/core/files.hpp"
#include "pipeline/core/json.hpp"
#include "pipeline/store/artifact.hpp"

namespace dgprobe::pipeline {

/// One item of an input. It shows a stage only what the key covers, so `stage` and `grid` are set
/// only for inputs declared `many`, and `label` only for those not declared `each`.
struct InputItem {
  fs::path path;
  std::string digest;
  std::string label;
  std::string stage;
  Json grid;
  /// Its bytes, if the file is a pack.
  int64_t offset = 0;
  int64_t size = 0;

  [[nodiscard]] ArtifactReader open() const {
    return ArtifactReader(Extent{.path = path, .offset = offset, .size = size});
  }
};

/// A file that a path parameter names. `name` is relative to the folder, for a folder parameter.
struct InputFile {
  std::string name;
  fs::path path;
  bool in_folder = false;  ///< The user named its folder, and not the file.
  /// Which of several inputs it came from, or else its subfolder.
  std::string group{};
};

/// Why inputs could not be used, by their names.
using LeftOut = std::map<std::string, std::string>;

/// What a stage has produced, still in the scratch folder.
struct Products {
  struct Item {
    std::string label;
    Extent place;
    std::string content;  ///< The digest of its arrays, unless it is large.
  };

  std::vector<Item> items;
  std::vector<InputFile> files;
  std::string text;
  LeftOut left_out;
  int64_t programs_peak = 0;
};

/// A stage's whole view of the pipeline: its parameters, its inputs, and somewhere to write.
class Context {
 public:
  /// Where a task writes. The tasks of a batch may share a folder, and then its packs.
  struct Places {
    std::string scratch;
    std::string checkpoint;
    Packs* packs;
  };

  /// `task` is the scheduler's request, and `own` is what this task of a batch has in its place;
  /// see pipeline/worker/protocol.hpp.
  Context(const Json& task, const Json& own, Places places,
          std::function<void(double)> on_progress);

  [[nodiscard]] std::string stage() const { return task_.at("stage"); }
  [[nodiscard]] std::string device() const { return task_.at("device"); }
  [[nodiscard]] int threads() const { return task_.at("threads"); }
  /// The most items that fit in memory at once, or 0 if that is as many as the task would take.
  [[nodiscard]] int64_t batch() const { return task_.value("batch", 0); }

  /// The experiment's, for an open stage.
  [[nodiscard]] fs::path folder() const { return task_.at("folder").get<std::string>(); }

  [[nodiscard]] const Json& params() const { return task_.at("params"); }
  [[nodiscard]] const Json& param(const std::string& name) const;
  [[nodiscard]] int64_t integer(const std::string& name) const { return param(name); }
  [[nodiscard]] double real(const std::string& name) const { return param(name); }
  [[nodiscard]] bool boolean(const std::string& name) const { return param(name); }
  [[nodiscard]] std::string text(const std::string& name) const { return param(name); }
  /// The file or folder that a path parameter names.
  [[nodiscard]] fs::path path(const std::string& name) const;
  [[nodiscard]] std::vector<InputFile> files(const std::string& name) const;

  /// What the node behind `input` said of itself. Only while inspecting.
  [[nodiscard]] const Json& facts(const std::string& input) const;

  [[nodiscard]] std::vector<std::string> input_names() const;
  [[nodiscard]] InputItem input(const std::string& name) const;
  [[nodiscard]] std::vector<InputItem> inputs(const std::string& name) const;
  /// The same one by one, as a data set has very many.
  void for_each_input(const std::string& name,
                      const std::function<void(const InputItem&)>& visit) const;
  /// False for an optional input that is not connected.
  [[nodiscard]] bool has_input(const std::string& name) const {
    return !field("inputs", name).empty();
  }

  /// Of the inputs that are declared to see it.
  [[nodiscard]] LeftOut left_out() const { return task_.value("left_out", LeftOut()); }

  /// Starts the next item of the output, and closes the one before. A stage that runs for each
  /// item of an input writes one, which takes that item's label.
  ArtifactWriter& output(std::string label = "");
  /// Gives the current item an attribute that is no part of its identity, so that it can change
  /// without reruns. A stage that takes the item `each` must not read it.
  void annotate(const std::string& name, std::string value) { notes_[name] = std::move(value); }
  /// Where to write a plain file of the output, such as a table.
  fs::path output_file(const std::string& name, const std::string& folder = "");
  /// Makes a file of the scratch folder part of the output. `name` may have subfolders.
  void add_file(std::string name, fs::path path) {
    products_.files.push_back({.name = std::move(name), .path = std::move(path)});
  }
  /// A file that outlives a failed or killed attempt at this task, for the next to go on from.
  [[nodiscard]] fs::path checkpoint() const { return places_.checkpoint; }
  /// A folder for working files, which is deleted after the task.
  [[nodiscard]] fs::path scratch() const { return places_.scratch; }
  /// Text for the terminal, which is shown whenever the node is published.
  void print(const std::string& text) { products_.text += text; }
  /// Goes on without an input. The run says so, and exits with 1.
  void leave_out(const std::string& name, std::string reason) {
    products_.left_out[name] = std::move(reason);
  }
  /// For an open stage, whose memory is that of the program it ran and not the worker's.
  void set_programs_peak(int64_t bytes) { products_.programs_peak = bytes; }
  void progress(double fraction) const { on_progress_(fraction); }

  Products finish();

 private:
  [[nodiscard]] const Json& field(const char* group, const std::string& name) const;
  [[nodiscard]] std::string next_path() const;
  void close_item();

  const Json& task_;
  const Json& own_;
  Places places_;
  std::function<void(double)> on_progress_;
  std::unique_ptr<ArtifactWriter> writer_;
  std::map<std::string, std::string> notes_;
  Products products_;
};

}  // namespace dgprobe::pipeline
