#include "stages/lib/models/luo_hu.hpp"

#include "stages/lib/models/concat_squash.hpp"
#include "stages/lib/network/graph_network.hpp"
#include "stages/lib/network/kernels/channel_map.hpp"
#include "stages/lib/network/kernels/parallel.hpp"
#include "stages/lib/network/kernels/product.hpp"
#include "stages/lib/network/layers/rearrange.hpp"
#include "stages/lib/network/work.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kLatent = 256;
/// The points of one pass. Its widest layer then stays in the processor's cache.
constexpr int64_t kBatchPoints = 512;

/// [β, sin β, cos β, z], as [B, 1, 259].
Tensor context_of(const Tensor& beta, const Tensor& z) {
  return at::cat({at::stack({beta, beta.sin(), beta.cos()}, 1), z}, 1).unsqueeze(1);
}

}  // namespace

Tensor LuoHu::NormedLinear::operator()(const Tensor& x, bool training, bool rectify) const {
  constexpr double kMomentum = 0.1;
  constexpr double kEpsilon = 1e-5;
  const Tensor h = apply_affine(x, linear.weight, linear.bias);
  operations() += 2 * static_cast<double>(h.numel() * x.size(1));
  if (!training || !h.is_cpu() || !RepeatableTraining::is_active()) {
    const Tensor y = at::batch_norm(h, norm.weight, norm.bias, mean, variance, training, kMomentum,
                                    kEpsilon, /*cudnn_enabled=*/false);
    return rectify ? y.relu() : y;
  }
  // Over a batch that is seen as one item, each channel is a group.
  Tensors saved;
  const Tensor y = channel_map(
      h.unsqueeze(0), norm.weight, norm.bias,
      {.groups = h.size(1), .epsilon = kEpsilon, .activation = {.leak = rectify ? 0.0F : 1.0F}},
      &saved);
  const auto count = static_cast<double>(h.size(0));
  const Tensor moments = saved[1][0];
  mean.lerp_(moments[0], kMomentum);
  variance.lerp_((moments[1].pow(-2) - kEpsilon).clamp_min(0) * (count / (count - 1)), kMomentum);
  return y.squeeze(0);
}

std::vector<LuoHu::NormedLinear> LuoHu::stack(Weights& weights, const std::string& name,
                                              const std::vector<int64_t>& widths) {
  std::vector<NormedLinear> layers;
  for (size_t i = 1; i < widths.size(); ++i) {
    const std::string layer = name + "." + std::to_string(i - 1);
    layers.push_back(
        {.linear = weights.affine(layer + ".linear", {widths[i], widths[i - 1]}),
         .norm = weights.scale_and_shift(layer + ".norm", widths[i]),
         .mean = weights.buffer(layer + ".norm.running_mean", at::zeros(widths[i])),
         .variance = weights.buffer(layer + ".norm.running_var", at::ones(widths[i]))});
  }
  return layers;
}

LuoHu::LuoHu(Weights& weights, const Schedule& schedule)
    : device_(weights.device()),
      betas_(at::tensor(schedule.betas(), at::kDouble).to(device_, at::kFloat)),
      pointwise_(stack(weights, "encoder.pointwise", {3, 128, 128, 256, 512})),
      head_(stack(weights, "encoder.head", {512, 256, 128})),
      latent_(weights.affine("encoder.latent", {kLatent, 128})) {
  LayerGraph& graph = *denoiser_;
  const Rearrange::Maps cloud = Rearrange::to_cloud(3);
  const LayerGraph::Value x = graph.add<Rearrange>({LayerGraph::kInput}, cloud);
  const LayerGraph::Value change = add_concat_squash(
      graph, x, weights, {3, 128, 256, 512, 256, 128, 3}, 3 + kLatent, {.leak = 0.01F});
  graph.add<Rearrange>({graph.add<Sum>({x, change})}, Rearrange::transposed(cloud));
}

Tensor LuoHu::encode(const Tensor& clouds, bool training) const {
  Tensor h = clouds.to(device_).flatten(0, 1);
  for (const NormedLinear& layer : pointwise_) h = layer(h, training, &layer != &pointwise_.back());
  h = h.view({clouds.size(0), clouds.size(1), -1});
  // As pooling over a channels-last image, which LibTorch vectorises; `max` over an axis it does
  // not.
  const Tensor image = h.detach().unsqueeze(1).permute({0, 3, 1, 2});
  const Tensor largest = std::get<1>(at::max_pool2d_with_indices(image, {1, clouds.size(1)}));
  h = h.gather(1, largest.flatten(1).unsqueeze(1)).squeeze(1);
  for (const NormedLinear& layer : head_) h = layer(h, training, true);
  return apply_affine(h, latent_.weight, latent_.bias);
}

Tensor LuoHu::predict(const Tensor& x, const Tensor& t, const Tensor& z) const {
  return denoiser_->forward(x, context_of(betas_.index_select(0, t), z));
}

std::shared_ptr<const Network> LuoHu::given(const Tensor& cloud) const {
  const Tensor z = encode(cloud.unsqueeze(0), false);
  const int64_t batch = device_.is_cpu() ? std::max<int64_t>(1, kBatchPoints / cloud.size(0)) : 64;
  return std::make_shared<GraphNetwork>(
      denoiser_,
      [betas = betas_, z](double t) {
        return Tensors{context_of(betas.narrow(0, static_cast<int64_t>(t), 1), z)};
      },
      Network::Traits{.device = device_, .batch = batch, .block_size = 3});
}

}  // namespace dgprobe
