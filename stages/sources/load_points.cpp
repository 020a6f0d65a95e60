#include <fmt/format.h>

#include <algorithm>

#include "stages/common/arrays.hpp"
#include "stages/common/declare.hpp"
#include "stages/lib/formats/image_file.hpp"
#include "stages/lib/formats/points.hpp"

namespace dgprobe {
namespace {

using pipeline::InputFile;

constexpr int64_t kMostPoints = 100'000;

/// A reader holds the file, the values in it, and up to twice as much again to decode or turn them.
int64_t memory_for(const InputFile& file, const Tensor& values) {
  return static_cast<int64_t>(std::filesystem::file_size(file.path) + (3 * values.nbytes()));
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
  const Json& model = context.facts("model");
  const PointFormat format{.shape = model.at("shape"),
                           .latent = model.value("latent", false),
                           .dataset = context.text("dataset"),
                           .columns = context.param("columns")};
  const std::vector<InputFile> files = context.files("files");
  int64_t points = 0;
  int64_t memory = 0;
  Json links = Json::object();
  std::string first_fault;
  for (const InputFile& file : files) {
    if (file.in_folder && is_stray(file.path, format)) continue;
    for (const auto& linked : linked_files(file.path)) links[file.name].push_back(linked.string());
    try {
      const bool image = kind_of(file.path) == FileKind::image;
      const Tensor x = image && points > 0 ? at::empty(1) : read_points(file.path, format).x;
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
  if (points == 0 && first_fault.empty()) refuse_stray(files.front().path, format);
  if (points == 0) throw InputError(first_fault);
  return {{"items", points}, {"extra_memory", memory}, {"links", {{"files", links}}}};
}

void run(Context& context) {
  const ArtifactReader model = context.input("model").open();
  const PointFormat format{.shape = model.read<int64_t>("shape"),
                           .latent = model.has_attribute("latent"),
                           .dataset = context.text("dataset"),
                           .columns = context.param("columns")};
  const InputFile file = context.files("files").front();
  if (file.in_folder && is_stray(file.path, format)) return;
  Points points;
  try {
    points = read_points(file.path, format);
  } catch (const std::invalid_argument& error) {
    if (!file.in_folder) throw InputError(error.what());
    context.leave_out(file.name, std::string(error.what()).substr(file.path.native().size() + 1));
    return;
  }
  for (int64_t i = 0; i < points.x.size(0); ++i) {
    ArtifactWriter& artifact =
        context.output(points.x.size(0) == 1 ? file.name : fmt::format("{}[{}]", file.name, i));
    write_tensor(artifact, "x", points.x[i]);
    if (!points.note.empty()) artifact.set_attribute("note", points.note);
  }
}

const Stage stage(
    {
        .name = "load_points",
        .summary = "Reads images, arrays and tables in the model's shape and units. A file of a "
                   "folder that cannot be read is left out, and reported.",
        .inputs = {model_input()},
        .params = {{.name = "files",
                    .type = Type::files,
                    .doc = "Images, arrays, tables or clouds, or folders of them.",
                    .extensions = point_extensions(),
                    .each = true},
                   text_param(
                       "dataset", "",
                       "The array to take in an HDF5, `.npz` or `.pt` file, if several fit."),
                   {.name = "columns",
                    .type = Type::text,
                    .fallback = Json::array(),
                    .doc = "The columns to take in a table, by name or by number from 1.",
                    .list = true}},
        .output = "points",
        .writes = "`x`, and the attribute `note` if it was resized or otherwise changed.",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
