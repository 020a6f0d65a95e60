// A pickle is a program for a stack machine, which may call any Python function. This reads the
// few instructions that torch.save writes for tensors and their containers, and calls nothing: the
// names that it knows become plain descriptions, and any other name is refused.
#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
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

/// The pickle may be sound, but it is not one of tensors.
struct OtherPickle : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

// These throw std::invalid_argument, with a message that goes after the file's name.

/// A dictionary that holds nothing but tensors.
std::map<std::string, PickledTensor> unpickle_tensors(std::string_view program);
/// The tensors in any nest of dictionaries, lists and tuples, by paths such as "train/0". One that
/// stands alone has an empty path.
std::map<std::string, PickledTensor> unpickle_nested_tensors(std::string_view program);

}  // namespace dgprobe
