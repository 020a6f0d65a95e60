#include "stages/lib/models/model.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "stages/lib/models/ideal_denoiser.hpp"
#include "stages/lib/models/luo_hu.hpp"
#include "stages/lib/models/manifold_data.hpp"
#include "stages/lib/models/mlp_config.hpp"
#include "stages/lib/models/row_model.hpp"
#include "stages/lib/models/row_network.hpp"
#include "stages/lib/models/torchscript.hpp"
#include "stages/lib/models/unet.hpp"
#include "stages/lib/network/guided_network.hpp"

namespace dgprobe {
namespace {

/// A script's layers are not known, so it is taken to be as wide as Google's UNets.
constexpr int64_t kScriptWidth = 42;

auto always(std::shared_ptr<const Network> network) {
  return [network = std::move(network)](const Point&) { return network; };
}

}  // namespace

Model::Model(ModelData data, at::Device device) : data_(std::move(data)) {
  size_.weight_bytes = std::ssize(data_.script);
  for (const auto& [name, tensor] : data_.weights)
    size_.weight_bytes += static_cast<int64_t>(tensor.nbytes());
  if (data_.architecture == "unet") {
    build_unet(device);
  } else if (data_.architecture == "exported") {
    build_exported(device);
  } else if (data_.architecture == "torchscript") {
    network_ = always(torchscript_network(data_.script, shape(), process(), device));
    size_.traits = network_({})->traits;
    size_.largest_layer = kScriptWidth * c10::multiply_integers(shape());
  } else {
    build_own(device);
  }
  data_.weights.clear();
  data_.script = std::string();
  if (!data_.autoencoder.image_shape.empty())
    autoencoder_ = std::make_shared<Autoencoder>(std::move(data_.autoencoder), shape(), device);
}

void Model::build_unet(at::Device device) {
  const UNetConfig config = UNetConfig::parse(data_.config);
  if (config.learned_timesteps > 0 &&
      (process().continuous || config.learned_timesteps < process().timesteps()))
    throw std::invalid_argument(
        "the scheduler has more timesteps than the UNet's num_train_timesteps");
  Weights weights(std::move(data_.weights), device);
  network_ = [unet = UNet(config, weights)](const Point& point) {
    return point.condition.empty() ? unet.given()
                                   : unet.given(point.condition.at("class").item<int64_t>());
  };
  size_.traits = network_({.condition = data_.inputs.empty() ? Condition()
                                                             : Condition{{"class", at::zeros({})}}})
                     ->traits;
  size_.largest_layer = config.activation_size();
}

void Model::build_exported(at::Device device) {
  const ExportedNetwork network("model.pt2", data_.weights, device,
                                process().at(process().timesteps() / 2).t);
  if (network.output_shape() != shape()) {
    throw std::invalid_argument(
        fmt::format("model.pt2 must return a tensor in the shape of x, {}, and not {}", shape(),
                    network.output_shape()));
  }
  network_ = [network](const Point& point) { return network.given(point.condition); };
  size_.traits = network.traits();
  size_.largest_layer = network.largest_layer();
  fallbacks_ = network.fallbacks();
}

void Model::build_own(at::Device device) {
  const Schedule& schedule = process().schedule;
  Weights weights(data_.weights, device);
  if (data_.architecture == "ideal") {
    network_ = always(ideal_denoiser(to_manifold(data_), schedule, device));
  } else if (data_.architecture == "luo_hu") {
    network_ = [model = LuoHu(weights, schedule)](const Point& point) {
      return model.given(point.x);
    };
  } else if (data_.architecture == kRowArchitecture) {
    network_ = always(RowNetwork(weights, data_.weights.at("variances")).on(schedule));
  } else if (data_.architecture == "mlp") {
    const MlpConfig config = nlohmann::json::parse(data_.config);
    network_ = [model = Mlp(config.options(), weights, schedule),
                classes = config.classes](const Point& point) {
      const auto found = std::ranges::find(classes, point.class_name);
      if (found == classes.end() && !classes.empty())
        throw MissingCondition(
            "this model needs points that have a class, as those of `shapes` do");
      return model.given(found - classes.begin());
    };
  } else {
    throw std::invalid_argument("unknown architecture " + data_.architecture);
  }
}

bool Model::fits(at::IntArrayRef point_shape) const {
  return std::ranges::equal(shape(), point_shape, [](int64_t wanted, int64_t given) {
    return wanted == -1 || wanted == given;
  });
}

Denoiser Model::denoiser(const Point& point, Denoiser::Options options) const {
  Point given = point;
  given.condition = merged(merged(point.condition, data_.usual_condition), data_.null_condition);
  require_condition(data_.inputs, given.condition);
  std::shared_ptr<const Network> network = network_(given);
  if (options.guidance != 0 && !data_.inputs.empty()) {
    if (data_.null_condition.empty())
      throw MissingCondition("guidance needs the model's null condition");
    given.condition = merged(data_.null_condition, given.condition);
    network = guided_network(network, network_(given), std::exchange(options.guidance, 0));
  }
  return {network, process(), options};
}

}  // namespace dgprobe
