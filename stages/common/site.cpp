#include "stages/common/site.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace dgprobe {
namespace {

Point fitting_point(const Context& context, const Model& model) {
  Point point = point_of(context);
  if (!model.fits(point.x.sizes())) {
    throw InputError(fmt::format("the point has shape {}, but the model takes {}",
                                 point.x.sizes().vec(), model.shape()));
  }
  return point;
}

/// What the noise follows from. An encoder's rounding differs between devices, and its image does
/// not.
Tensor source_of(const Context& context, const Model& model, const Tensor& x0) {
  if (model.autoencoder() == nullptr) return x0;
  const ArtifactReader point = context.input("points").open();
  return point.has_attribute("encoded") ? read_tensor(point, "image") : x0;
}

}  // namespace

Site::Site(const Context& context, int64_t timestep)
    : model(model_of(context)),
      point(fitting_point(context, *model)),
      x0(point.x.view({1, -1})),
      level(model->process().at(timestep)),
      denoiser(denoiser_of(context, *model, point, context.real("guidance"))),
      random(stage_random(context).split(level.index).split(source_of(context, *model, x0))),
      context_(context) {}

Sites::Sites(std::span<const Context> contexts) {
  std::vector<Tensor> rows;
  sites.reserve(contexts.size());
  for (const Context& context : contexts) rows.push_back(sites.emplace_back(context, 0).x0);
  x0 = at::cat(rows);
}

void Sites::by_condition(std::span<Context> contexts,
                         const std::function<void(std::span<Context>)>& work) {
  while (!contexts.empty()) {
    const Point first = point_of(contexts.front());
    const auto other = std::ranges::find_if(contexts, [&](const Context& context) {
      const Point point = point_of(context);
      return point.x.sizes() != first.x.sizes() || point.class_name != first.class_name ||
             !std::ranges::equal(point.condition, first.condition,
                                 [](const auto& a, const auto& b) {
                                   return a.first == b.first && a.second.equal(b.second);
                                 });
    });
    const auto end = model_of(contexts.front())->reads_the_point() ? contexts.begin() + 1 : other;
    work({contexts.begin(), end});
    contexts = {end, contexts.end()};
  }
}

Tensor Site::image(const NoiseLevel& at) const {
  Tensor x = at.a * x0;
  if (context_.text("at") == "clean") return x;
  return x + at.sigma * shared_random(context_)
                            .split("at")
                            .split(level.index)
                            .split(source_of(context_, *model, x0))
                            .normal(1, dimension());
}

Estimate Site::as_dimension(const Estimate& estimate) const {
  return estimate.provided(
      estimate.value >= 0 && estimate.value <= static_cast<double>(dimension()),
      "it is outside [0, D]");
}

Tensor Site::shaped(const Tensor& rows) const { return rows.unflatten(-1, point.x.sizes()); }

}  // namespace dgprobe
