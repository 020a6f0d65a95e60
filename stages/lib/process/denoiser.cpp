#include "stages/lib/process/denoiser.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "stages/lib/network/passes.hpp"

namespace dgprobe {
namespace {

Tensor times(double factor, const Tensor& x) { return factor == 1 ? x : factor * x; }

Tensor checked(const Tensor& output, const NoiseLevel& level) {
  if (!std::isfinite(output.abs().max().item<double>())) {
    throw std::range_error(
        fmt::format("the network returned NaN or infinity at t = {:g}", level.t));
  }
  return output;
}

}  // namespace

Tensor Denoiser::to_noise(const Tensor& output, const Tensor& input,
                          const NoiseLevel& level) const {
  Tensor noise = times(level.c_out(), output);
  if (level.c_skip() != 0) noise = noise.add(input, level.c_skip());
  return times(1 + options_.guidance, noise);
}

template <class Pass>
Tensor Denoiser::in_batches(const Tensor& rows, int64_t& count, const NoiseLevel& level,
                            const Pass& pass) const {
  std::vector<Tensor> results;
  const int64_t best = network_->traits.batch;
  for (int64_t done = 0; done < rows.size(0) || results.empty();) {
    const Tensor batch =
        rows.slice(0, done, done + (options_.batch > 0 ? std::min(options_.batch, best) : best));
    try {
      results.push_back(pass(batch.to(device(), at::kFloat)));
    } catch (const c10::OutOfMemoryError&) {
      // Other programs may hold some of a GPU's.
      if (batch.size(0) <= 1) throw;
      options_.batch = batch.size(0) / 2;
      continue;
    }
    done += batch.size(0);
    count += batch.size(0) * network_->traits.branches;
  }
  // Only now does a GPU have to catch up.
  return checked((results.size() == 1 ? results.front() : at::cat(results)).to(rows.device()),
                 level);
}

Tensor Denoiser::noise(const Tensor& x, const NoiseLevel& level) const {
  return in_batches(x, passes().forward, level, [&](const Tensor& batch) {
    return to_noise(network_->forward(times(level.c_in, batch), level.t), batch, level);
  });
}

Denoiser::Denoised Denoiser::denoise(const Tensor& x, const NoiseLevel& level) const {
  if (level.a > 0) {
    const Tensor epsilon = noise(x, level).to(x.scalar_type());
    return {.noise = epsilon, .sample = (x - level.sigma * epsilon) / level.a};
  }
  if (!can_denoise(level)) {
    throw std::invalid_argument(fmt::format(
        "at t = {:g} no signal is left, and a prediction of the noise says nothing of the sample",
        level.t));
  }
  // x is all noise, but the network's output still has a share of the sample.
  const Tensor output = in_batches(x, passes().forward, level, [&](const Tensor& batch) {
    return network_->forward(times(level.c_in, batch), level.t);
  });
  const Tensor epsilon = x / level.sigma;
  return {.noise = epsilon, .sample = (output - level.of_noise * epsilon) / level.of_sample};
}

Linearization Denoiser::linearize(const Tensor& x, const NoiseLevel& level) const {
  return {*this, x, level};
}

std::pair<Tensor, Tensor> Denoiser::noise_and_energy_gradient(const Tensor& x,
                                                              const NoiseLevel& level) const {
  const Tensor both = in_batches(x, passes().forward, level, [&](const Tensor& batch) {
    const std::unique_ptr<Jacobian> jacobian =
        network_->linearize(times(level.c_in, batch), level.t);
    const Tensor noise = to_noise(jacobian->output(), batch, level);
    passes().adjoint += batch.size(0) * network_->traits.branches;
    return at::stack({noise, to_noise(jacobian->adjoint(times(level.c_in, noise)), noise, level)},
                     1);
  });
  return {both.select(1, 0), both.select(1, 1)};
}

Linearization::Linearization(const Denoiser& denoiser, const Tensor& x, const NoiseLevel& level)
    : denoiser_(denoiser), level_(level) {
  if (x.dim() != 2 || x.size(0) != 1)
    throw std::invalid_argument("linearize takes one point, as [1, D]");
  noise_ = denoiser.in_batches(x, passes().forward, level, [&](const Tensor& point) {
    jacobian_ = denoiser.network_->linearize(times(level.c_in, point), level.t);
    return denoiser.to_noise(jacobian_->output(), point, level);
  });
}

int64_t Linearization::block_size() const {
  const int64_t size = denoiser_.network_->traits.block_size;
  return size == 0 ? dimension() : size;
}

Tensor Linearization::apply(const Tensor& vectors) const {
  return denoiser_.in_batches(vectors, passes().tangent, level_, [&](const Tensor& v) {
    return denoiser_.to_noise(jacobian_->tangent(times(level_.c_in, v)), v, level_);
  });
}

Tensor Linearization::apply_transposed(const Tensor& vectors) const {
  return denoiser_.in_batches(vectors, passes().adjoint, level_, [&](const Tensor& u) {
    return denoiser_.to_noise(jacobian_->adjoint(times(level_.c_in, u)), u, level_);
  });
}

}  // namespace dgprobe
