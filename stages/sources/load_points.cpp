#include <fmt/format.h>

#include "stages/common/arrays.hpp"
#include "stages/common/declare.hpp"
#include "stages/lib/formats/points.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kMostPoints = 100'000;

Json inspect(const Context& context) {
  int64_t points = 0;
  for (const auto& file : context.files("files")) {
    points += read_points(file.path, context.facts("model").at("shape")).size(0);
    if (points > kMostPoints)
      throw InputError(fmt::format("the files hold more than {} points", kMostPoints));
  }
  return {{"items", points}};
}

void run(Context& context) {
  const auto shape = context.input("model").open().read<int64_t>("shape");
  for (const auto& file : context.files("files")) {
    const Tensor points = read_points(file.path, shape);
    for (int64_t i = 0; i < points.size(0); ++i) {
      const std::string label =
          points.size(0) == 1 ? file.name : fmt::format("{}[{}]", file.name, i);
      write_tensor(context.output(label), "x", points[i]);
    }
  }
}

const Stage stage(
    {
        .name = "load_points",
        .summary = "Reads PNG images and `.npy` arrays in the model's shape and units.",
        .inputs = {model_input()},
        .params = {{.name = "files",
                    .type = Type::files,
                    .doc = "Folders are searched for `.png` and `.npy` files.",
                    .extensions = {".png", ".npy"}}},
        .output = "points",
        .writes = "`x`.",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
