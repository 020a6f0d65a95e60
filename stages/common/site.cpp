#include "stages/common/site.hpp"

#include <fmt/ranges.h>

namespace dgprobe {
namespace {

Point read_point(const Context& context, const Model& model) {
  Point point = Point::of(context);
  if (!model.fits(point.x.sizes())) {
    throw InputError(fmt::format("the point has shape {}, but the model takes {}",
                                 point.x.sizes().vec(), model.shape));
  }
  return point;
}

}  // namespace

Site::Site(const Context& context, int64_t level)
    : model(Model::of(context)),
      point(read_point(context, *model)),
      x0(point.x.view({1, -1})),
      t(level),
      denoiser(model->denoiser(context, point)),
      random(stage_random(context).split(t).split(x0)),
      context_(context) {}

Sites::Sites(std::span<const Context> contexts) {
  std::vector<Tensor> rows;
  sites.reserve(contexts.size());
  for (const Context& context : contexts) rows.push_back(sites.emplace_back(context, 0).x0);
  x0 = at::cat(rows);
}

Tensor Site::image(int64_t level) const {
  const Schedule& schedule = denoiser.schedule();
  Tensor x = schedule.a(level) * x0;
  if (context_.text("at") == "clean") return x;
  return x + schedule.sigma(level) *
                 shared_random(context_).split("at").split(t).split(x0).normal(1, dimension());
}

Estimate Site::as_dimension(const Estimate& estimate) const {
  return estimate.provided(
      estimate.value >= 0 && estimate.value <= static_cast<double>(dimension()),
      "it is outside [0, D]");
}

Tensor Site::shaped(const Tensor& rows) const { return rows.unflatten(-1, point.x.sizes()); }

}  // namespace dgprobe
