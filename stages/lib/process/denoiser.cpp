#include "stages/lib/process/denoiser.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "stages/lib/network/passes.hpp"

namespace dgprobe {

Tensor Denoiser::to_noise(const Tensor& output, const Tensor& input, int64_t t) const {
  const double a = schedule_.a(t);
  const double sigma = schedule_.sigma(t);
  Tensor noise = output;
  if (options_.prediction == Prediction::v) noise = a * output + sigma * input;
  if (options_.prediction == Prediction::sample) noise = (input - a * output) / sigma;
  if (options_.guidance != 0) noise = noise * (1 + options_.guidance);
  if (!std::isfinite(noise.abs().max().item<double>())) {
    throw std::range_error(fmt::format("the network returned NaN or infinity at t = {}", t));
  }
  return noise;
}

template <class Pass>
Tensor Denoiser::in_batches(const Tensor& rows, int64_t& count, const Pass& pass) const {
  std::vector<Tensor> results;
  const int64_t best = network_->traits.batch;
  for (const Tensor& batch :
       rows.split(options_.batch > 0 ? std::min(options_.batch, best) : best)) {
    count += batch.size(0) * network_->traits.branches;
    results.push_back(pass(batch.to(network_->traits.device, at::kFloat)).cpu());
  }
  return results.size() == 1 ? results.front() : at::cat(results);
}

Tensor Denoiser::noise(const Tensor& x, int64_t t) const {
  return in_batches(x, passes().forward, [&](const Tensor& batch) {
    return to_noise(network_->forward(batch, t), batch, t);
  });
}

Tensor Denoiser::project(const Tensor& x, int64_t t) const {
  return project(x, t, schedule_.a(t) > 0 ? noise(x, t) : x);
}

Tensor Denoiser::project(const Tensor& x, int64_t t, const Tensor& epsilon) const {
  if (schedule_.a(t) > 0) return (x - schedule_.sigma(t) * epsilon) / schedule_.a(t);
  // ε is x itself, but a network that predicts v or the sample still has an answer.
  if (!can_project(t))
    throw std::invalid_argument(fmt::format(
        "at t = {} no signal is left, and a prediction of the noise says nothing of the sample",
        t));
  const double sign = options_.prediction == Prediction::v ? -1 : 1;
  const Tensor output = in_batches(
      x, passes().forward, [&](const Tensor& batch) { return network_->forward(batch, t); });
  return sign * output.to(x.scalar_type());
}

Linearization Denoiser::linearize(const Tensor& x, int64_t t) const { return {*this, x, t}; }

std::pair<Tensor, Tensor> Denoiser::noise_and_energy_gradient(const Tensor& x, int64_t t) const {
  const Tensor both = in_batches(x, passes().forward, [&](const Tensor& batch) {
    const std::unique_ptr<Jacobian> jacobian = network_->linearize(batch, t);
    const Tensor noise = to_noise(jacobian->output(), batch, t);
    passes().adjoint += batch.size(0) * network_->traits.branches;
    return at::stack({noise, to_noise(jacobian->adjoint(noise), noise, t)}, 1);
  });
  return {both.select(1, 0), both.select(1, 1)};
}

Linearization::Linearization(const Denoiser& denoiser, const Tensor& x, int64_t t)
    : denoiser_(denoiser), t_(t) {
  if (x.dim() != 2 || x.size(0) != 1)
    throw std::invalid_argument("linearize takes one point, as [1, D]");
  noise_ = denoiser.in_batches(x, passes().forward, [&](const Tensor& point) {
    jacobian_ = denoiser.network_->linearize(point, t);
    return denoiser.to_noise(jacobian_->output(), point, t);
  });
}

int64_t Linearization::block_size() const {
  const int64_t size = denoiser_.network_->traits.block_size;
  return size == 0 ? dimension() : size;
}

Tensor Linearization::apply(const Tensor& vectors) const {
  return denoiser_.in_batches(vectors, passes().tangent, [&](const Tensor& v) {
    return denoiser_.to_noise(jacobian_->tangent(v), v, t_);
  });
}

Tensor Linearization::apply_transposed(const Tensor& vectors) const {
  return denoiser_.in_batches(vectors, passes().adjoint, [&](const Tensor& u) {
    return denoiser_.to_noise(jacobian_->adjoint(u), u, t_);
  });
}

}  // namespace dgprobe
