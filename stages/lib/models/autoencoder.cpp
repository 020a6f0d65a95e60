#include "stages/lib/models/autoencoder.hpp"

#include <fmt/ranges.h>

namespace dgprobe {

Tensor Autoencoder::run(Half& half, NamedTensors& records, const Tensor& rows,
                        const std::vector<int64_t>& shape) const {
  if (!half.network) {
    half.network.emplace(half.file, records, device_);
    records.clear();
  }
  if (half.network->output_shape() != shape) {
    throw std::invalid_argument(fmt::format("{} must return shape {} for each point, and not {}",
                                            half.file, shape, half.network->output_shape()));
  }
  const std::shared_ptr<const Network> network = half.network->given();
  std::vector<Tensor> results;
  // One at a time, so that a point's bits do not depend on the points beside it.
  for (const Tensor& row : rows.flatten(1).split(1))
    results.push_back(network->forward(row.to(device_, at::kFloat), 0).cpu());
  const Tensor all = at::cat(results);
  if (!all.isfinite().all().item<bool>())
    throw std::range_error(fmt::format("{} returned NaN or infinity", half.file));
  return all.unflatten(1, shape);
}

Tensor Autoencoder::encode(const Tensor& images) const {
  return run(encoder_, data_.encoder, images, code_shape_);
}

Tensor Autoencoder::decode(const Tensor& codes) const {
  return run(decoder_, data_.decoder, codes, data_.image_shape);
}

Tensor Autoencoder::decode_directions(const Tensor& code, const Tensor& directions) const {
  constexpr double kLargestMove = 0.02;
  const Tensor rows = directions.flatten(1);
  const Tensor moves = kLargestMove * rows / rows.abs().amax(1, /*keepdim=*/true);
  return decode(code.flatten() + moves) - decode(code.flatten() - moves);
}

}  // namespace dgprobe
