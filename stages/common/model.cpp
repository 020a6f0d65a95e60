#include "stages/common/model.hpp"

#include <algorithm>

#include "stages/common/manifold_file.hpp"
#include "stages/common/mlp_file.hpp"
#include "stages/common/model_file.hpp"
#include "stages/lib/models/ideal_denoiser.hpp"
#include "stages/lib/models/luo_hu.hpp"
#include "stages/lib/models/torchscript.hpp"
#include "stages/lib/models/unet.hpp"
#include "stages/lib/network/guided_network.hpp"

namespace dgprobe {
namespace {

using Conditioner = decltype(Model::network);

Conditioner unconditioned(std::shared_ptr<const Network> network) {
  return [network = std::move(network)](const Point&) { return network; };
}

Conditioner by_class(const MlpConfig& config, Weights& weights, const Schedule& schedule) {
  const Mlp model(config.options(), weights, schedule);
  if (config.classes.empty()) return unconditioned(model.given(0));
  return [model, classes = config.classes](const Point& point) {
    const auto found = std::ranges::find(classes, point.class_name);
    if (found == classes.end())
      throw InputError("this model needs points that have a class, as those of `shapes` do");
    return model.given(found - classes.begin());
  };
}

Conditioner build(const ModelFile& file, at::Device device) {
  const Schedule& schedule = file.scheduler.schedule;
  if (file.architecture == "ideal")
    return unconditioned(ideal_denoiser(to_manifold(file), schedule, device));
  if (file.architecture == "torchscript")
    return unconditioned(torchscript_network(file.script, file.shape, device));
  Weights weights(file.weights, device);

  if (file.architecture == "mlp") return by_class(Json::parse(file.config), weights, schedule);
  if (file.architecture == "luo_hu") {
    return [model = LuoHu(weights, schedule)](const Point& point) { return model.given(point.x); };
  }
  throw std::runtime_error("unknown architecture " + file.architecture);
}

Model load(const ModelFile& file, at::Device device) {
  Model model{.shape = file.shape,
              .scheduler = file.scheduler,
              .network = {},
              .takes_images = file.shape.size() == 3 && !file.latent};
  if (file.architecture != "unet") {
    model.network = build(file, device);
    return model;
  }
  Weights weights(file.weights, device);
  const UNet unet(UNetConfig::parse(file.config), weights);
  model.network = unconditioned(file.labels.empty() ? unet.given() : unet.given(file.labels[0]));
  if (file.labels.size() > 1) model.unconditional = unet.given(file.labels[1]);
  return model;
}

}  // namespace

Point Point::of(const Context& context) {
  const ArtifactReader artifact = context.input("points").open();
  return {.x = read_tensor(artifact, "x"),
          .class_name =
              artifact.has_attribute("class") ? artifact.attribute<std::string>("class") : ""};
}

std::shared_ptr<const Model> Model::of(const Context& context) {
  static std::string loaded;
  static std::shared_ptr<const Model> model;
  const pipeline::InputItem input = context.input("model");
  if (model == nullptr || loaded != input.digest + context.device()) {
    model.reset();  // first, so that two never share the memory
    model =
        std::make_shared<Model>(load(ModelFile::read(input.open()), at::Device(context.device())));
    loaded = input.digest + context.device();
  }
  return model;
}

bool Model::fits(at::IntArrayRef point_shape) const {
  return std::ranges::equal(shape, point_shape, [](int64_t wanted, int64_t given) {
    return wanted == -1 || wanted == given;
  });
}

Denoiser Model::denoiser(const Context& context, const Point& point, double w) const {
  const bool two_branches = unconditional != nullptr && w != 0;
  return {two_branches ? guided_network(network(point), unconditional, w) : network(point),
          scheduler.schedule,
          {.prediction = scheduler.prediction,
           .guidance = two_branches ? 0 : w,
           .batch = context.batch()}};
}

}  // namespace dgprobe
