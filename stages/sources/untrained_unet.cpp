#include "stages/common/seeds.hpp"
#include "stages/common/unet_file.hpp"

namespace dgprobe {
namespace {

SizedModel make(const Context& context) {
  return unet_model(pipeline::read_file(context.path("config")), Weights(stage_random(context)),
                    {.schedule = ddpm_schedule(), .sampler = {.clip = 1}});
}

Json inspect(const Context& context) { return make(context).facts(); }

void run(Context& context) { make(context).file.write(context.output()); }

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
