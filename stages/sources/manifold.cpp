#include "stages/common/manifold_file.hpp"
#include "stages/common/seeds.hpp"

namespace dgprobe {
namespace {

Json inspect(const Context& context) {
  std::ignore = ManifoldSpec::parse(context.text("spec"));
  return {{"spec", context.text("spec")}};
}

void run(Context& context) {
  const std::string spec = context.text("spec");
  const auto manifold =
      Manifold::draw(ManifoldSpec::parse(spec), context.real("separation"), stage_random(context));
  write_model(context.output(), to_model_data(spec, manifold));
}

const Stage stage(
    {
        .name = "manifold",
        .summary =
            "Data of known local dimension: an equal mixture of pieces. `gaussian` is N(0, I) on a "
            "flat, and `cube` is uniform on one. `sphere` has radius √(d + 1). `curved` is the "
            "graph of z ↦ sin(Wz + b) over a cube. `blobs` is square images of d/2 movable blobs.",
        .params = seeded({
            {.name = "spec",
             .type = Type::text,
             .doc = "The kind, the pieces' dimensions and D, as in `cube 10+30+90 in 100`."},
            real("separation", 10, "The typical distance between the pieces' centres."),
        }),
        .output = "manifold",
        .writes = "`weights/centres` and `weights/signs`. A piece lies in the span of the first "
                  "rows of the Hartley transform, with its columns multiplied by the signs.",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
