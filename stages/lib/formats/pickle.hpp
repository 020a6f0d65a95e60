// A pickle is a program for a stack machine, which may call any Python function. This reads the
// few instructions that torch.save writes for a dictionary of tensors, and calls nothing: the names
// that it knows become plain descriptions, and any other name is refused.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace dgprobe {

/// A view of one of the archive's storages. Nothing here has been checked against that.
struct PickledTensor {
  std::string storage;  ///< Its key in the archive.
  std::string type;     ///< "FloatStorage"
  int64_t offset = 0;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
};

/// Throws std::invalid_argument, with a message that goes after the file's name.
std::map<std::string, PickledTensor> unpickle_tensors(std::string_view program);

}  // namespace dgprobe
