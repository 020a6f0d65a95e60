#pragma once

#include <map>
#include <string>

#include "pipeline/store/artifact.hpp"
#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

using pipeline::ArtifactReader;
using pipeline::ArtifactWriter;

/// The tensor is float, double, int64 or bytes, on any device.
void write_tensor(ArtifactWriter& artifact, const std::string& path, const Tensor& tensor);
/// As float, as double or as bytes.
Tensor read_tensor(const ArtifactReader& artifact, const std::string& path,
                   at::ScalarType type = at::kFloat);

/// The members of a group. There is no group for no tensors.
void write_tensors(ArtifactWriter& artifact, const std::string& group,
                   const std::map<std::string, Tensor>& tensors);
std::map<std::string, Tensor> read_tensors(const ArtifactReader& artifact, const std::string& group,
                                           at::ScalarType type = at::kFloat);

}  // namespace dgprobe
