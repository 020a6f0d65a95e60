#include "stages/common/arrays.hpp"

namespace dgprobe {

void write_tensor(ArtifactWriter& artifact, const std::string& path, const Tensor& tensor) {
  const Tensor values = tensor.detach().cpu().contiguous();
  if (values.scalar_type() == at::kDouble) {
    artifact.write(path, values.const_data_ptr<double>(), values.sizes());
  } else if (values.scalar_type() == at::kLong) {
    artifact.write(path, values.const_data_ptr<int64_t>(), values.sizes());
  } else if (values.scalar_type() == at::kByte) {
    artifact.write(path, static_cast<const char*>(values.const_data_ptr()), values.sizes());
  } else {
    artifact.write(path, values.const_data_ptr<float>(), values.sizes());
  }
}

Tensor read_tensor(const ArtifactReader& artifact, const std::string& path, at::ScalarType type) {
  Tensor values = at::empty(artifact.shape(path), type);
  if (type == at::kDouble) {
    artifact.read(path, values.data_ptr<double>());
  } else if (type == at::kByte) {
    artifact.read(path, static_cast<char*>(values.data_ptr()));
  } else {
    artifact.read(path, values.data_ptr<float>());
  }
  return values;
}

void write_tensors(ArtifactWriter& artifact, const std::string& group,
                   const std::map<std::string, Tensor>& tensors) {
  const std::string start = group + "/";
  for (const auto& [name, tensor] : tensors) write_tensor(artifact, start + name, tensor);
}

std::map<std::string, Tensor> read_tensors(const ArtifactReader& artifact, const std::string& group,
                                           at::ScalarType type) {
  std::map<std::string, Tensor> tensors;
  if (!artifact.has(group)) return tensors;
  const std::string start = group + "/";
  for (const std::string& name : artifact.members(group))
    tensors[name] = read_tensor(artifact, start + name, type);
  return tensors;
}

}  // namespace dgprobe
