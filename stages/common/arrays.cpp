#include "stages/common/arrays.hpp"

namespace dgprobe {

void write_tensor(ArtifactWriter& artifact, const std::string& path, const Tensor& tensor) {
  const Tensor values = tensor.detach().cpu().contiguous();
  if (values.scalar_type() == at::kDouble) {
    artifact.write(path, values.const_data_ptr<double>(), values.sizes());
  } else if (values.scalar_type() == at::kLong) {
    artifact.write(path, values.const_data_ptr<int64_t>(), values.sizes());
  } else {
    artifact.write(path, values.const_data_ptr<float>(), values.sizes());
  }
}

Tensor read_tensor(const ArtifactReader& artifact, const std::string& path, at::ScalarType type) {
  Tensor values = at::empty(artifact.shape(path), type);
  if (type == at::kDouble) {
    artifact.read(path, values.data_ptr<double>());
  } else {
    artifact.read(path, values.data_ptr<float>());
  }
  return values;
}

}  // namespace dgprobe
