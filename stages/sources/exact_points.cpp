#include <fmt/format.h>

#include "stages/common/exact_file.hpp"
#include "stages/common/seeds.hpp"

namespace dgprobe {
namespace {

Json inspect(const Context& context) { return {{"items", context.integer("count")}}; }

void run(Context& context) {
  const ExactMixture mixture = to_exact_mixture(ModelFile::read(context.input("model").open()));
  for (int64_t i = 0; i < context.integer("count"); ++i) {
    const int64_t flat = i % std::ssize(mixture.dimensions);
    ArtifactWriter& point = context.output(fmt::format("point[{}]", i));
    write_tensor(point, "x", mixture.sample(flat, stage_random(context).split(i))[0]);
    point.set_attribute("true_dim", mixture.dimensions[static_cast<size_t>(flat)]);
  }
}

const Stage stage(
    {
        .name = "exact_points",
        .summary = "Draws points from an exact model's data, from each flat in turn.",
        .inputs = {{.name = "model", .accepts = "exact_model"}},
        .params = seeded({count("count", 1, "Points to draw.", 1, 100'000)}),
        .output = "points",
        .writes = "`x`, with the attribute `true_dim`.",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
