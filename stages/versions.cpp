#include "stages/versions.hpp"

#include <ATen/Version.h>
#include <cairo.h>
#include <fmt/format.h>
#include <torch/version.h>

#include <Eigen/Core>
#ifdef DGPROBE_ONEDNN
#include <oneapi/dnnl/dnnl.h>
#endif

namespace dgprobe {

pipeline::Json library_versions() {
  pipeline::Json versions{{"compiler", __VERSION__},       {"flags", DGPROBE_FLAGS},
                          {"libtorch", TORCH_VERSION},     {"mkl", at::get_mkl_version()},
                          {"eigen", EIGEN_VERSION_STRING}, {"ripser", DGPROBE_RIPSER},
                          {"cairo", CAIRO_VERSION_STRING}};
#ifdef DGPROBE_ONEDNN
  const dnnl_version_t& dnnl = *dnnl_version();
  versions["onednn"] = fmt::format("{}.{}.{}", dnnl.major, dnnl.minor, dnnl.patch);
#endif
  return versions;
}

}  // namespace dgprobe
