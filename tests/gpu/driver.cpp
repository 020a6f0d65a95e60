// Stands in for NVIDIA's libcuda.so.1, with as many GPUs as STAND_IN_GPUS says.

#include <cstdint>
#include <cstdlib>

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's
#pragma GCC visibility push(default)
extern "C" {

int cuInit(unsigned /*flags*/) { return 0; }

int cuDriverGetVersion(int* version) {
  *version = 13000;
  return 0;
}

int cuDeviceGetCount(int* count) {
  const char* given = std::getenv("STAND_IN_GPUS");
  *count = given == nullptr ? 1 : static_cast<int>(std::strtol(given, nullptr, 10));
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDeviceTotalMem_v2(int64_t* bytes, int /*device*/) {
  *bytes = int64_t{2} << 30;
  return 0;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
