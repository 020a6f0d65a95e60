#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dgprobe::pipeline {

struct Gpu {
  std::string id;  ///< As CUDA_VISIBLE_DEVICES names it.
  int64_t memory = 0;
};

/// Those that this process may use, if NVIDIA's driver is there and runs at least this major
/// version of CUDA. It asks the driver's own library, which is far quicker to load than LibTorch.
std::vector<Gpu> find_gpus(int cuda_version = 0);

}  // namespace dgprobe::pipeline
