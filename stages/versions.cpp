#include "stages/versions.hpp"

#include <ATen/Version.h>
#include <fmt/format.h>
#include <oneapi/dnnl/dnnl.h>
#include <torch/version.h>

#include <Eigen/Core>

namespace dgprobe {

pipeline::Json library_versions() {
  const dnnl_version_t& dnnl = *dnnl_version();
  return {{"compiler", __VERSION__},
          {"flags", DGPROBE_FLAGS},
          {"libtorch", TORCH_VERSION},
          {"mkl", at::get_mkl_version()},
          {"onednn", fmt::format("{}.{}.{}", dnnl.major, dnnl.minor, dnnl.patch)},
          {"eigen", EIGEN_VERSION_STRING},
          {"ripser", DGPROBE_RIPSER}};
}

}  // namespace dgprobe
