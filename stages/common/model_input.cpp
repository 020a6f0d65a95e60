#include "stages/common/model_input.hpp"

#include "stages/common/model_artifact.hpp"
#include "stages/common/point_artifact.hpp"

namespace dgprobe {

std::shared_ptr<const Model> model_of(const Context& context) {
  static std::string loaded;
  static std::shared_ptr<const Model> model;
  const pipeline::InputItem input = context.input("model");
  if (model == nullptr || loaded != input.digest + context.device()) {
    model.reset();  // first, so that two never share the memory
    model = std::make_shared<Model>(read_model(input.open()), at::Device(context.device()));
    loaded = input.digest + context.device();
  }
  return model;
}

Point point_of(const Context& context) { return read_point(context.input("points").open()); }

Denoiser denoiser_of(const Context& context, const Model& model, const Point& point,
                     double guidance) try {
  return model.denoiser(point, {.guidance = guidance, .batch = context.batch()});
} catch (const std::invalid_argument& error) {
  throw InputError(error.what());
}

}  // namespace dgprobe
