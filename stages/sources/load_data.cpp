#include <fmt/format.h>

#include <algorithm>

#include "stages/common/data_artifact.hpp"
#include "stages/common/row_format.hpp"
#include "stages/lib/formats/points.hpp"

namespace dgprobe {
namespace {

using pipeline::InputFile;

constexpr int64_t kMostRows = 2'000'000;
constexpr int64_t kMostValues = int64_t{1} << 28;

struct Data {
  std::vector<Tensor> parts;
  std::vector<std::string> labels;
  std::vector<std::string> groups;
  std::vector<std::string> noted;  ///< The files that have notes.
  std::vector<std::string> notes;
  pipeline::LeftOut left_out;
  RowFormat format;

  void add(const InputFile& file, const Rows& rows, bool is_alone) {
    const int64_t count = rows.x.size(0);
    const int64_t total = std::ssize(labels) + count;
    if (total > kMostRows || total * rows.x[0].numel() > kMostValues) {
      throw InputError(fmt::format("the files hold more than {} rows or {} values; give a sample",
                                   kMostRows, kMostValues));
    }
    if (format.names.empty()) format.names = rows.names;
    format.shape = rows.x.sizes().slice(1).vec();
    parts.push_back(rows.x);
    const std::string& group =
        file.group.empty() && count > 1 && !is_alone ? file.name : file.group;
    for (int64_t i = 0; i < count; ++i) {
      labels.push_back(count == 1 ? file.name : fmt::format("{}[{}]", file.name, i));
      groups.push_back(rows.groups.empty() ? group : rows.groups[i]);
    }
    if (rows.note.empty()) return;
    noted.push_back(file.name);
    notes.push_back(rows.note);
  }
};

/// In a folder, lists of labels may lie beside the data.
std::vector<InputFile> meant_files(const Context& context) {
  std::vector<InputFile> files = context.files("files");
  if (const std::string set = context.text("set"); !set.empty()) {
    std::erase_if(files, [&](const InputFile& file) { return file.path.stem() != set; });
    if (files.empty()) throw InputError(fmt::format("no file is named '{}'", set));
  }
  const int least = std::ranges::min(
      files | std::views::transform([](const InputFile& file) { return strayness(file.path); }));
  std::erase_if(
      files, [&](const InputFile& file) { return file.in_folder && strayness(file.path) > least; });
  return files;
}

Data read_data(const Context& context, const Json& config) {
  Data data;
  data.format = row_format(context, config);
  const std::vector<InputFile> files = meant_files(context);
  std::vector<std::filesystem::path> images;
  for (const InputFile& file : files) {
    if (kind_of(file.path) == FileKind::image) images.push_back(file.path);
  }
  if (data.format.shape.empty()) data.format.shape = common_image_shape(images);
  std::string first_fault;
  for (const InputFile& file : files) {
    try {
      data.add(file, read_rows(file.path, data.format), files.size() == 1);
    } catch (const std::invalid_argument& error) {
      // A set may spare an image, but not a table.
      if (!file.in_folder || kind_of(file.path) != FileKind::image) throw InputError(error.what());
      if (first_fault.empty()) first_fault = error.what();
      data.left_out[file.name] = std::string(error.what()).substr(file.path.native().size() + 1);
    }
  }
  if (data.parts.empty()) throw InputError(first_fault);
  return data;
}

TrainingSet prepare(Data& data, const Coordinates* given) try {
  const Tensor rows = at::cat(std::exchange(data.parts, {}));
  return TrainingSet::of(rows, given);
} catch (const std::invalid_argument& error) {
  throw InputError(fmt::format("the data cannot be trained on: {}", error.what()));
}

Json inspect(const Context& context) {
  const bool has_model = !context.facts("model").empty();
  if (has_model && !context.facts("model").contains("rows"))
    throw InputError("`model` must be one that was trained on rows");
  Data data = read_data(context, has_model ? context.facts("model").at("rows") : Json());
  const int64_t rows = std::ssize(data.labels);
  Json links = Json::object();
  for (const InputFile& file : context.files("files")) {
    for (const auto& linked : linked_files(file.path)) links[file.name].push_back(linked.string());
  }
  // The values, and three copies in double precision.
  Json facts{{"given", rows},
             {"extra_memory", 32 * rows * c10::multiply_integers(data.format.shape)},
             {"links", {{"files", links}}}};
  if (has_model) return facts;
  const TrainingSet set = prepare(data, nullptr);
  facts["axes"] = set.coordinates.axes();
  facts["rows"] = RowConfig{
      .row_shape = data.format.shape, .columns = data.format.names, .rows = set.order.size(0)};
  return facts;
}

void run(Context& context) {
  Json config;
  std::optional<Coordinates> given;
  if (context.has_input("model")) {
    const ArtifactReader model = context.input("model").open();
    config = read_row_config(model);
    given = Coordinates::from(read_tensors(model, "weights"));
  }
  Data data = read_data(context, config);
  for (const auto& [name, reason] : data.left_out) context.leave_out(name, reason);
  ArtifactWriter& artifact = context.output();
  write_training_set(artifact, prepare(data, given ? &*given : nullptr));
  artifact.write("row_shape", data.format.shape);
  artifact.write("columns", data.format.names);
  artifact.write("labels", data.labels);
  artifact.write("groups", data.groups);
  artifact.write("notes/input", data.noted);
  artifact.write("notes/note", data.notes);
}

const Stage stage(
    {
        .name = "load_data",
        .summary =
            "Reads tables, arrays or images as the rows of one data set, in any units, and "
            "finds their *codes*: their coordinates along the data's principal axes. Given a "
            "model of `train_rows`, it takes that model's columns and axes.",
        .inputs = {{.name = "model", .accepts = "model", .optional = true}},
        .params =
            with_file_choices({{.name = "files",
                                .type = Type::files,
                                .doc = "Tables, arrays or images, or folders of them.",
                                .extensions = point_extensions()},
                               text_param("set", "",
                                          "Take only the file of this name, without its extension. "
                                          "Unlike a path, this can be the axis of a grid.")}),
        .output = "data",
        .writes = "`codes`, `labels` and `groups` for each row, the `order` and `weights` of those "
                  "to train on, `coordinates`, `columns`, `row_shape` and `notes`.",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
