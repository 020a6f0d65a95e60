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

Random for_point(const Random& random, const Point& point) {
  return point.origin ? random.split(*point.origin) : random.split(point.x);
}

}  // namespace

Site::Site(const Context& context, int64_t timestep)
    : model(model_of(context)),
      point(fitting_point(context, *model)),
      x0(point.x.view({1, -1})),
      level(model->process().at(timestep)),
      denoiser(denoiser_of(context, *model, point, context.real("guidance"))),
      random(for_point(stage_random(context).split(level.index), point)),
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
  Random noise = for_point(shared_random(context_).split("at").split(level.index), point);
  return x + at.sigma * noise.normal(1, dimension());
}

Estimate Site::as_dimension(const Estimate& estimate) const {
  return estimate.provided(
      estimate.value >= 0 && estimate.value <= static_cast<double>(dimension()),
      "it is outside [0, D]");
}

Tensor Site::shaped(const Tensor& rows) const { return rows.unflatten(-1, point.x.sizes()); }

}  // namespace dgprobe
