// What the files of named arrays have in common: HDF5, .npz and PyTorch's.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "stages/lib/formats/refusal.hpp"
#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// The shape of each array of numbers in a file, by its name.
using ArrayShapes = std::map<std::string, std::vector<int64_t>>;

/// A small file that is compressed can declare any size.
inline void check_array_size(const std::filesystem::path& path, const std::string& name,
                             const std::vector<int64_t>& shape) {
  constexpr double kMostValues = 1LL << 31;
  const double size = std::ranges::fold_left(shape, 1.0, std::multiplies());
  if (size < 1 || size > kMostValues)
    refuse(path, "has {:g} values in '{}'; it may have 1 to {:.0f}", size, name, kMostValues);
}

}  // namespace dgprobe
