#include "stages/lib/network/weights.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <ranges>
#include <stdexcept>

namespace dgprobe {

template <class Make>
Tensor Weights::get(const std::string& name, at::IntArrayRef shape, bool trained,
                    const Make& make) {
  if (random_ && !tensors_.contains(name)) {
    tensors_[name] = make(random_->split(name)).to(device_).requires_grad_(trained);
  }
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) {
    throw std::invalid_argument(
        fmt::format("the weights lack '{}', which the configuration needs", name));
  }
  Tensor& tensor = found->second;
  if (tensor.sizes() != shape) {
    throw std::invalid_argument(
        fmt::format("the weight '{}' has shape {}, but the configuration needs {}", name,
                    tensor.sizes().vec(), shape.vec()));
  }
  used_.insert(name);
  return tensor = tensor.to(device_);
}

Weights::Affine Weights::affine(const std::string& name, at::IntArrayRef shape, bool with_bias) {
  const double bound = 1 / std::sqrt(static_cast<double>(c10::multiply_integers(shape.slice(1))));
  const auto uniform = [&](const char* part, at::IntArrayRef size) {
    return get(name + part, size, true,
               [&](Random random) { return random.uniform(size, -bound, bound); });
  };
  return {.weight = uniform(".weight", shape),
          .bias = with_bias ? uniform(".bias", shape[0]) : Tensor()};
}

Weights::Affine Weights::scale_and_shift(const std::string& name, int64_t channels) {
  return {.weight = get(name + ".weight", channels, true,
                        [&](const Random&) { return at::ones(channels); }),
          .bias = get(name + ".bias", channels, true,
                      [&](const Random&) { return at::zeros(channels); })};
}

Tensor Weights::buffer(const std::string& name, const Tensor& fresh) {
  return get(name, fresh.sizes(), false, [&](const Random&) { return fresh; });
}

Tensor Weights::normal_buffer(const std::string& name, int64_t rows, int64_t columns) {
  return get(name, {rows, columns}, false,
             [&](Random random) { return random.normal(rows, columns); });
}

void Weights::check_all_used() const {
  for (const auto& [name, tensor] : tensors_) {
    if (!used_.contains(name)) {
      throw std::invalid_argument(
          fmt::format("the weight '{}' has no place in the configuration", name));
    }
  }
}

std::vector<Tensor> Weights::all() const {
  const auto values = std::views::values(tensors_);
  return {values.begin(), values.end()};
}

}  // namespace dgprobe
