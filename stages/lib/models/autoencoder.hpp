#pragma once

#include <optional>

#include "stages/lib/models/model_data.hpp"
#include "stages/lib/network/exported/exported_network.hpp"

namespace dgprobe {

/// Maps images to a latent model's codes and back. Each half is made ready when it is first used.
/// Tensors are on the CPU, with one point for each row.
class Autoencoder {
 public:
  Autoencoder(AutoencoderData data, std::vector<int64_t> code_shape, at::Device device)
      : data_(std::move(data)), code_shape_(std::move(code_shape)), device_(device) {}

  [[nodiscard]] Tensor encode(const Tensor& images) const;
  [[nodiscard]] Tensor decode(const Tensor& codes) const;
  /// How the image of the one `code` changes along each direction, up to a factor. It is a central
  /// difference, which needs none of the memory of a linearisation.
  [[nodiscard]] Tensor decode_directions(const Tensor& code, const Tensor& directions) const;

 private:
  struct Half {
    const char* file;
    std::optional<ExportedNetwork> network{};
  };

  Tensor run(Half& half, NamedTensors& records, const Tensor& rows,
             const std::vector<int64_t>& shape) const;

  mutable AutoencoderData data_;
  std::vector<int64_t> code_shape_;
  at::Device device_;
  mutable Half encoder_{.file = "encoder.pt2"};
  mutable Half decoder_{.file = "decoder.pt2"};
};

}  // namespace dgprobe
