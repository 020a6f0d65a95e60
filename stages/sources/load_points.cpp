#include <fmt/format.h>

#include <algorithm>

#include "stages/common/data_artifact.hpp"
#include "stages/common/point_artifact.hpp"
#include "stages/common/row_format.hpp"
#include "stages/lib/formats/image_file.hpp"
#include "stages/lib/formats/points.hpp"
#include "stages/lib/models/autoencoder.hpp"

namespace dgprobe {
namespace {

using pipeline::InputFile;

constexpr int64_t kMostPoints = 200'000;

/// A reader holds the file, the values in it, and up to twice as much again to decode or turn them.
int64_t memory_for(const InputFile& file, const Tensor& values) {
  return static_cast<int64_t>(std::filesystem::file_size(file.path) + (3 * values.nbytes()));
}

/// What the files are read as: the model's points, the images of its autoencoder, or rows like
/// those that it was trained on.
class Reader {
 public:
  /// `facts` are the model's.
  Reader(const Context& context, const Json& facts)
      : rows_(row_format(context, facts.value("rows", Json()))),
        points_{.shape = rows_.shape.empty() ? facts.at("shape").get<std::vector<int64_t>>()
                                             : rows_.shape,
                .latent = facts.at("latent"),
                .dataset = rows_.dataset,
                .columns = rows_.columns},
        images_{
            .shape = facts.at("image_shape"), .dataset = rows_.dataset, .columns = rows_.columns} {}

  [[nodiscard]] const PointFormat& format() const {
    return images_.shape.empty() ? points_ : images_;
  }
  [[nodiscard]] bool passes_over(const InputFile& file) const {
    return file.in_folder && is_stray(file.path, points_) &&
           (images_.shape.empty() || is_stray(file.path, images_));
  }

  /// Also whether they are images to encode. An array that has the shape of codes is taken as
  /// codes.
  [[nodiscard]] std::pair<Points, bool> read(const InputFile& file) const {
    if (!rows_.shape.empty()) {
      const Rows rows = read_rows(file.path, rows_);
      return {{.x = rows.x, .note = rows.note}, false};
    }
    if (images_.shape.empty()) return {read_points(file.path, points_), false};
    try {
      if (kind_of(file.path) != FileKind::image && images_.shape != points_.shape)
        return {read_points(file.path, points_), false};
    } catch (const std::invalid_argument&) {
      return {read_points(file.path, images_), true};
    }
    return {read_points(file.path, images_), true};
  }

 private:
  RowFormat rows_;
  PointFormat points_;
  PointFormat images_;
};

/// A worker keeps the last one.
const Autoencoder& autoencoder_of(const Context& context) {
  static std::string loaded;
  static std::unique_ptr<Autoencoder> autoencoder;
  const pipeline::InputItem model = context.input("model");
  if (autoencoder == nullptr || loaded != model.digest + context.device()) {
    autoencoder = std::make_unique<Autoencoder>(read_autoencoder(model.open()),
                                                model.open().read<int64_t>("shape"),
                                                at::Device(context.device()));
    loaded = model.digest + context.device();
  }
  return *autoencoder;
}

/// For folders that hold nothing else.
[[noreturn]] void refuse_stray(const std::filesystem::path& path, const PointFormat& format) {
  if (format.shape.size() == 3 && kind_of(path) == FileKind::table)
    throw InputError("there are only tables, and the model takes images");
  read_points(path, format);  // for its reason
  throw InputError(
      fmt::format("no file looks like points; to read {} as that, name it", path.string()));
}

/// Once one file has been read, only the headers of images are, so that adding a few to a large set
/// decodes only those.
Json inspect(const Context& context) {
  const ModelFacts model = ModelFacts::of(context);
  const Reader reader(context, context.facts("model"));
  const std::vector<InputFile> files = context.files("files");
  int64_t points = 0;
  int64_t memory = 0;
  Json links = Json::object();
  std::string first_fault;
  for (const InputFile& file : files) {
    if (reader.passes_over(file)) continue;
    for (const auto& linked : linked_files(file.path)) links[file.name].push_back(linked.string());
    try {
      const bool image = kind_of(file.path) == FileKind::image;
      const Tensor x = image && points > 0 ? at::empty(1) : reader.read(file).first.x;
      points += x.size(0);
      memory = std::max(
          memory, memory_for(file, image ? read_picture(file.path, Decode::header).pixels : x));
    } catch (const std::invalid_argument& error) {
      if (!file.in_folder) throw;
      if (first_fault.empty()) first_fault = error.what();
    }
    if (points > kMostPoints)
      throw InputError(fmt::format("the files hold more than {} points", kMostPoints));
  }
  if (points == 0 && first_fault.empty()) refuse_stray(files.front().path, reader.format());
  if (points == 0) throw InputError(first_fault);
  return {{"items", points},
          {"extra_memory", memory},
          {"on_device", !model.image_shape.empty()},
          {"links", {{"files", links}}}};
}

struct Outline {
  Json facts;
  std::optional<Coordinates> coordinates{};  ///< If the model was trained on rows.
};

/// A worker keeps the last one's, as opening a model takes longer than reading a small file.
const Outline& outline_of(const Context& context) {
  static std::string loaded;
  static Outline outline;
  const pipeline::InputItem input = context.input("model");
  if (loaded == input.digest) return outline;
  const ArtifactReader model = input.open();
  ModelFacts facts{.shape = model.read<int64_t>("shape"), .latent = model.has_attribute("latent")};
  if (model.has("image_shape")) facts.image_shape = model.read<int64_t>("image_shape");
  outline = {.facts = facts.json()};
  if (model.attribute<std::string>("architecture") == kRowArchitecture) {
    outline.facts["rows"] = read_row_config(model);
    outline.coordinates = Coordinates::from(read_tensors(model, "weights"));
  }
  loaded = input.digest;
  return outline;
}

void run(Context& context) {
  const auto& [facts, coordinates] = outline_of(context);
  const Reader reader(context, facts);
  const InputFile file = context.files("files").front();
  if (reader.passes_over(file)) return;
  Points points;
  bool are_images = false;
  try {
    std::tie(points, are_images) = reader.read(file);
  } catch (const std::invalid_argument& error) {
    if (!file.in_folder) throw InputError(error.what());
    context.leave_out(file.name, std::string(error.what()).substr(file.path.native().size() + 1));
    return;
  }
  const std::string& group = file.group.empty() && points.x.size(0) > 1 ? file.name : file.group;
  for (int64_t i = 0; i < points.x.size(0); ++i) {
    ArtifactWriter& artifact =
        context.output(points.x.size(0) == 1 ? file.name : fmt::format("{}[{}]", file.name, i));
    Tensor row = points.x.narrow(0, i, 1);
    if (coordinates) row = coordinates->encode(row);
    write_tensor(artifact, "x", (are_images ? autoencoder_of(context).encode(row) : row)[0]);
    if (!facts.at("image_shape").empty())
      write_tensor(artifact, "image", (are_images ? row : autoencoder_of(context).decode(row))[0]);
    if (are_images) write_origin(artifact, row);
    if (!points.note.empty()) artifact.set_attribute("note", points.note);
    if (!group.empty()) context.annotate("group", group);
  }
}

const Stage stage(
    {
        .name = "load_points",
        .summary = "Reads images, arrays and tables in the model's shape and units. A file of a "
                   "folder that cannot be read is left out, and reported.",
        .inputs = {model_input(/*is_run=*/false)},
        .params =
            with_file_choices({{.name = "files",
                                .type = Type::files,
                                .doc = "Images, arrays, tables or clouds, or folders of them.",
                                .extensions = point_extensions(),
                                .each = true}}),
        .output = "points",
        .writes = "`x`, its `image` if the model has an autoencoder, the attribute `note` if "
                  "it was resized or otherwise changed, and the attribute `group` if it has one.",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
