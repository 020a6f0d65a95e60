#include <fmt/format.h>

#include <algorithm>

#include "stages/common/arrays.hpp"
#include "stages/common/declare.hpp"
#include "stages/lib/formats/points.hpp"

namespace dgprobe {
namespace {

using pipeline::InputFile;

constexpr int64_t kMostPoints = 100'000;

/// A folder of images often has its labels beside them.
bool is_stray(const InputFile& file, const PointFormat& format) {
  return file.in_folder && format.shape.size() == 3 && kind_of(file.path) == FileKind::table;
}

/// Once one file has been read, images are left to their own tasks, so that adding a few to a large
/// set decodes only those.
Json inspect(const Context& context) {
  const Json& model = context.facts("model");
  const PointFormat format{.shape = model.at("shape"),
                           .latent = model.value("latent", false),
                           .dataset = context.text("dataset")};
  int64_t points = 0;
  std::string first_fault;
  for (const InputFile& file : context.files("files")) {
    if (is_stray(file, format)) continue;
    try {
      const bool later = points > 0 && kind_of(file.path) == FileKind::image;
      points += later ? 1 : read_points(file.path, format).x.size(0);
    } catch (const std::invalid_argument& error) {
      if (!file.in_folder) throw;
      if (first_fault.empty()) first_fault = error.what();
    }
    if (points > kMostPoints)
      throw InputError(fmt::format("the files hold more than {} points", kMostPoints));
  }
  if (points == 0)
    throw InputError(first_fault.empty() ? "there are only tables, and the model takes images"
                                         : first_fault);
  return {{"items", points}};
}

void run(Context& context) {
  const ArtifactReader model = context.input("model").open();
  const PointFormat format{.shape = model.read<int64_t>("shape"),
                           .latent = model.has_attribute("latent"),
                           .dataset = context.text("dataset")};
  const InputFile file = context.files("files").front();
  if (is_stray(file, format)) return;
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
                    .doc = "PNG, JPEG, `.npy`, HDF5, `.xyz` or CSV files, or folders of them.",
                    .extensions = point_extensions(),
                    .each = true},
                   text_param("dataset", "", "The array to take in an HDF5 file, if several fit.")},
        .output = "points",
        .writes = "`x`, and the attribute `note` if it was resized.",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
