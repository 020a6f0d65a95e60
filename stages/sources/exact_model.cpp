#include "stages/common/exact_file.hpp"
#include "stages/common/seeds.hpp"

namespace dgprobe {
namespace {

Schedule schedule() { return Schedule::linear(1000, 1e-4, 0.02); }

Json inspect(const Context& context) {
  const std::vector<int64_t> dimensions = context.param("dimensions");
  if (dimensions.empty() || std::ranges::max(dimensions) > context.integer("ambient")) {
    throw InputError("'dimensions' must list one or more, none above 'ambient'");
  }
  return model_facts(schedule().steps(), {context.integer("ambient")});
}

void run(Context& context) {
  const auto mixture =
      ExactMixture::draw(context.integer("ambient"), context.param("dimensions"),
                         context.real("scale"), context.real("separation"), stage_random(context));
  to_model_file(mixture, schedule()).write(context.output());
}

const Stage stage(
    {
        .name = "exact_model",
        .summary = "The ideal denoiser of a mixture of Gaussians on flats, with T = 1000 and β "
                   "from 10⁻⁴ to 0.02. "
                   "Its geometry is known, so it shows what an estimator gets right.",
        .params = seeded({
            count("ambient", 100, "D."),
            {.name = "dimensions",
             .fallback = Json::array({10}),
             .doc = "One for each flat; 0 is a point.",
             .list = true,
             .min = 0},
            real("scale", 1, "The standard deviation along each flat."),
            real("separation", 0, "The typical distance between the flats' centres."),
        }),
        .output = "model",
        .writes =
            "`weights/centres` and `weights/signs`. A flat is spanned by the first rows of the "
            "Hartley transform, with its columns multiplied by the signs.",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
