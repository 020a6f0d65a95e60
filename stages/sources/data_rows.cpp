#include <algorithm>

#include "stages/common/data_artifact.hpp"
#include "stages/lib/numerics/random.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kAllUpTo = 2000;
constexpr int64_t kSample = 1000;

int64_t taken_of(int64_t rows, const Context& context) {
  if (context.integer("count") > 0) return std::min(rows, context.integer("count"));
  return rows <= kAllUpTo ? rows : kSample;
}

Json inspect(const Context& context) {
  return {{"items", taken_of(context.facts("data").at("given"), context)}};
}

void run(Context& context) {
  for (const auto& [name, reason] : context.left_out()) context.leave_out(name, reason);
  const ArtifactReader data = context.input("data").open();
  const TrainingSet set = read_training_set(data);
  const std::vector<int64_t> shape = data.read<int64_t>("row_shape");
  const auto labels = data.read<std::string>("labels");
  const auto groups = data.read<std::string>("groups");
  const int64_t count = taken_of(set.codes.size(0), context);
  Tensor places = at::arange(count);
  if (count < set.codes.size(0) && !context.boolean("first")) {
    const Tensor drawn = Random(0).permutation(set.order.size(0)).slice(0, 0, count);
    places = set.order.index_select(0, drawn).msort();
  }
  for (const Tensor& place : places.unbind()) {
    const auto i = place.item<int64_t>();
    ArtifactWriter& artifact = context.output(labels[i]);
    write_tensor(artifact, "x", set.codes[i]);
    if (shape.size() == 3)
      write_tensor(artifact, "image",
                   set.coordinates.decode(set.codes.slice(0, i, i + 1)).view(shape).to(at::kFloat));
    if (!groups[i].empty()) context.annotate("group", groups[i]);
  }
}

const Stage stage(
    {
        .name = "data_rows",
        .summary = "The rows of a data set as points. Of a large one it takes a random sample of "
                   "the distinct rows, which does not depend on their order.",
        .inputs = {{.name = "data", .accepts = "data", .sees_left_out = true}},
        .params = {count("count", 0,
                         "The most to take. 0 takes all of up to 2,000 rows, and 1,000 of more.", 0,
                         200'000),
                   flag("first", "Take the first rows, and not a sample.")},
        .output = "points",
        .writes = "The code `x`, its `image` if the rows are images, and the attribute `group` if "
                  "it has one.",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
