#include "pipeline/core/gpus.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <sstream>

namespace dgprobe::pipeline {
namespace {

/// Each function of the driver returns 0 for success.
template <class... Arguments>
bool call(void* library, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function != nullptr && function(arguments...) == 0;
}

}  // namespace

std::vector<Gpu> find_gpus(int cuda_version) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  int version = 0;
  int count = 0;
  if (library == nullptr || !call(library, "cuDriverGetVersion", &version) ||
      version < 1000 * cuda_version || !call(library, "cuInit", 0U) ||
      !call(library, "cuDeviceGetCount", &count))
    return {};

  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  std::istringstream ids(visible != nullptr ? visible : "");
  std::vector<Gpu> gpus;
  for (int i = 0; i < count; ++i) {
    Gpu gpu;
    if (!std::getline(ids, gpu.id, ',')) gpu.id = std::to_string(i);
    int device = 0;
    if (call(library, "cuDeviceGet", &device, i) &&
        call(library, "cuDeviceTotalMem_v2", &gpu.memory, device))
      gpus.push_back(gpu);
  }
  return gpus;
}

}  // namespace dgprobe::pipeline
