// Table 2's last column: how well a cloud is decoded from its own latent.

#include "stages/common/site.hpp"
#include "stages/lib/process/sampler.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  Site site(context, 0);
  if (site.point.x.dim() != 2) throw InputError("chamfer takes point clouds");
  const Process& process = site.model->process();
  const std::vector<Step> steps = process.chain(process.most_steps());
  const Tensor decoded = site.shaped(
      descend(site.denoiser, steps.back().from.spread() * site.draw_noise(1), steps,
              {.eta = 1, .random = site.random.split("steps"), .progress = [&](double fraction) {
                 context.progress(fraction);
               }})[0]);
  const Tensor apart = distances(site.point.x, decoded);
  const auto chamfer = [](const Tensor& d) {
    return Estimate{.value = (d.amin(0).mean() + d.amin(1).mean()).item<double>()};
  };
  write_tensor(write_measurements(
                   context, std::nullopt,
                   {{"chamfer", chamfer(apart)}, {"chamfer_squared", chamfer(apart.square())}}),
               "raw/decoded", decoded);
}

const Stage stage(
    {
        .name = "chamfer",
        .summary = "Decodes a cloud from its latent or class, by ancestral sampling from N(0, I). "
                   "`chamfer` adds the mean nearest-neighbour distances in both directions, and "
                   "`chamfer_squared` their mean squares.",
        .inputs = site_inputs(),
        .params = site_params({}),
        .output = "measurements",
        .writes = "`raw/decoded`.",
        .quantities = {"chamfer", "chamfer_squared"},
        .cost = {.passes = 100},
    },
    run);

}  // namespace
}  // namespace dgprobe
