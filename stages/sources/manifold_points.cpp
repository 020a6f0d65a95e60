#include <fmt/format.h>

#include "stages/common/manifold_file.hpp"
#include "stages/common/seeds.hpp"

namespace dgprobe {
namespace {

Json inspect(const Context& context) { return {{"items", context.integer("count")}}; }

void run(Context& context) {
  const Manifold manifold = to_manifold(read_manifold_input(context));
  for (int64_t i = 0; i < context.integer("count"); ++i) {
    const int64_t piece = i % std::ssize(manifold.spec.dimensions);
    Random random = stage_random(context).split(i);
    ArtifactWriter& point = context.output(fmt::format("point[{}]", i));
    write_tensor(point, "x", manifold.sample(piece, 1, random).view(manifold.spec.shape()));
    point.set_attribute("true_dim", manifold.spec.dimensions[static_cast<size_t>(piece)]);
  }
}

const Stage stage(
    {
        .name = "manifold_points",
        .summary = "Draws points from a manifold, from each piece in turn.",
        .inputs = {manifold_input()},
        .params = seeded({count("count", 1, "Points to draw.", 1, 100'000)}),
        .output = "points",
        .writes = "`x`, with the attribute `true_dim`.",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
