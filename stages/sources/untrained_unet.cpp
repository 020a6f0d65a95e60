#include "stages/common/footprint.hpp"
#include "stages/common/seeds.hpp"

namespace dgprobe {
namespace {

ModelData make(const Context& context) {
  ModelData model =
      unet_data(pipeline::read_file(context.path("config")), Weights(stage_random(context)));
  model.process.sampler.clip = 1;
  return model;
}

Json inspect(const Context& context) { return facts_of(make(context), context.device()); }

void run(Context& context) { write_model(context.output(), make(context)); }

const Stage stage(
    {
        .name = "untrained_unet",
        .summary = "A `UNet2DModel` with seeded weights and Google's schedule. It has learned "
                   "nothing, and serves to time an architecture or to try an experiment on it.",
        .params = seeded({{.name = "config", .type = Type::file, .doc = "Its `config.json`."}}),
        .output = "model",
        .writes = "`betas` and `weights`.",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
