#include "stages/lib/datasets/shapes.hpp"

#include <fmt/format.h>

#include "stages/common/arrays.hpp"
#include "stages/common/seeds.hpp"

namespace dgprobe {
namespace {

std::vector<std::string> shape_names() {
  std::vector<std::string> names;
  for (const Shape& shape : shapes()) names.emplace_back(shape.name);
  return names;
}

std::vector<Shape> chosen_shapes(const Context& context) {
  const Json& classes = context.param("classes");
  std::vector<Shape> chosen;
  std::ranges::copy_if(shapes(), std::back_inserter(chosen), [&](const Shape& shape) {
    return std::ranges::contains(classes, Json(shape.name));
  });
  if (chosen.empty()) throw InputError("'classes' is empty");
  return chosen;
}

Json inspect(const Context& context) {
  return {{"items", std::ssize(chosen_shapes(context)) * context.integer("clouds")}};
}

void run(Context& context) {
  for (const Shape& shape : chosen_shapes(context)) {
    for (int64_t i = 0; i < context.integer("clouds"); ++i) {
      Random random = stage_random(context).split(shape.name).split(i);
      ArtifactWriter& cloud = context.output(fmt::format("{}[{}]", shape.name, i));
      const Tensor points = shape.sample(context.integer("points"), random);
      write_tensor(cloud, "x",
                   context.boolean("standardise") ? standardised(shape, points) : points);
      cloud.set_attribute("class", std::string(shape.name));
      cloud.set_attribute("true_dim", shape.dimension);
      cloud.write("betti", std::vector(shape.betti.begin(), shape.betti.end()));
    }
  }
}

const Stage stage(
    {
        .name = "shapes",
        .summary =
            "Point clouds on a sphere, a torus, a Swiss roll, a trefoil knot and two spheres.",
        .params = seeded({
            {.name = "classes",
             .type = Type::text,
             .fallback = shape_names(),
             .doc = "Which shapes.",
             .list = true,
             .choices = shape_names()},
            count("clouds", 4, "Clouds of each class.", 1, 10'000),
            count("points", 128, "Points in each cloud.", 1, 100'000),
            flag("standardise",
                 "Shift and scale each shape to zero mean and unit variance, as `train_shapes` "
                 "does."),
        }),
        .output = "points",
        .writes = "`x` [points, 3] and `betti`, with the attributes `class` and `true_dim`.",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
