#include <algorithm>

#include "stages/common/declare.hpp"
#include "stages/common/point_artifact.hpp"

namespace dgprobe {
namespace {

int64_t kept_of(int64_t points, const Context& context) {
  return points <= context.integer("all_up_to") ? points
                                                : std::min(points, context.integer("count"));
}

Json inspect(const Context& context) {
  return {{"items", kept_of(context.facts("points").at("items"), context)}};
}

void run(Context& context) {
  int64_t points = 0;
  context.for_each_input("points", [&](const pipeline::InputItem&) { ++points; });
  int64_t left = kept_of(points, context);
  context.for_each_input("points", [&](const pipeline::InputItem& item) {
    if (left-- > 0) write_point(context.output(item.label), read_point(item.open()));
  });
}

const Stage stage(
    {
        .name = "first_points",
        .summary = "The first few points, for work that is too dear for a whole data set.",
        .inputs = {{.name = "points", .accepts = "points"}},
        .params = {count("count", 4, "How many to keep."),
                   count("all_up_to", 0, "If there are no more than this, all are kept.", 0)},
        .output = "points",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
