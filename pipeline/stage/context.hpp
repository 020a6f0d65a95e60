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

  [[nodiscard]] ArtifactReader open() const { return ArtifactReader(path); }
};

/// A file that a path parameter names. `name` is relative to the folder, for a folder parameter.
struct InputFile {
  std::string name;
  fs::path path;
  bool in_folder = false;  ///< The user named its folder, and not the file.
};

/// Why inputs could not be used, by their names.
using LeftOut = std::map<std::string, std::string>;

/// What a stage has produced, still in the scratch folder.
struct Products {
  std::vector<InputFile> items;
  std::vector<InputFile> files;
  std::string text;
  LeftOut left_out;
  int64_t programs_peak = 0;
};

/// A stage's whole view of the pipeline: its parameters, its inputs, and somewhere to write.
class Context {
 public:
  /// `task` is the scheduler's request; see pipeline/worker/protocol.hpp.
  Context(const Json& task, fs::path scratch, fs::path checkpoint,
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

  /// Of the inputs that are declared to see it.
  [[nodiscard]] LeftOut left_out() const { return task_.value("left_out", LeftOut()); }

  /// Starts the next item of the output, and closes the one before. A stage that runs for each
  /// item of an input writes one, which takes that item's label.
  ArtifactWriter& output(std::string label = "");
  /// Where to write a plain file of the output, such as a table.
  fs::path output_file(const std::string& name, const std::string& folder = "");
  /// Makes a file of the scratch folder part of the output. `name` may have subfolders.
  void add_file(std::string name, fs::path path) {
    products_.files.push_back({.name = std::move(name), .path = std::move(path)});
  }
  /// A file that outlives a failed or killed attempt at this task, for the next to go on from.
  [[nodiscard]] const fs::path& checkpoint() const { return checkpoint_; }
  /// A folder for working files, which is deleted after the task.
  [[nodiscard]] const fs::path& scratch() const { return scratch_; }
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
  fs::path next_path();

  const Json& task_;
  fs::path scratch_;
  fs::path checkpoint_;
  std::function<void(double)> on_progress_;
  std::unique_ptr<ArtifactWriter> writer_;
  Products products_;
};

}  // namespace dgprobe::pipeline
