#pragma once

#include "stages/common/site.hpp"
#include "stages/lib/numerics/subspace_iteration.hpp"

namespace dgprobe {

constexpr const char* kDirectionArrays =
    "`raw/tangent_basis`, with its `raw/tangent_values`, `raw/tangent_residuals` and "
    "`raw/tangent_t`, and for a model with an autoencoder the first eight as `raw/tangent_images`.";

/// Those of a cloud are [points, d, 3], and any others flat rows.
inline void write_directions(ArtifactWriter& artifact, const Site& site, const Eigenpairs& pairs,
                             const NoiseLevel& level) {
  constexpr int64_t kDecoded = 8;
  const Tensor& vectors = pairs.vectors;
  write_tensor(artifact, "raw/tangent_basis", vectors.dim() == 3 ? vectors : site.shaped(vectors));
  write_tensor(artifact, "raw/tangent_values", pairs.values);
  write_tensor(artifact, "raw/tangent_residuals", pairs.residuals);
  write_tensor(artifact, "raw/tangent_t",
               site.model->process().continuous ? at::full({}, level.t, at::kDouble)
                                                : at::full({}, level.index));
  if (const Autoencoder* autoencoder = site.model->autoencoder();
      autoencoder != nullptr && vectors.size(0) > 0) {
    write_tensor(artifact, "raw/tangent_images",
                 autoencoder->decode_directions(site.x0, vectors.slice(0, 0, kDecoded)));
  }
}

}  // namespace dgprobe
