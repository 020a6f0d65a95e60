#pragma once

#include <string>

#include "pipeline/store/artifact.hpp"
#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

using pipeline::ArtifactReader;
using pipeline::ArtifactWriter;

/// The tensor is float, double or int64, on any device.
void write_tensor(ArtifactWriter& artifact, const std::string& path, const Tensor& tensor);
/// As float, or as double.
Tensor read_tensor(const ArtifactReader& artifact, const std::string& path,
                   at::ScalarType type = at::kFloat);

}  // namespace dgprobe
