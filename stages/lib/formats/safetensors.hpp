#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// The tensors of a .safetensors file, in single precision. The file is the length of a JSON
/// header, the header, and then the tensors' little-endian bytes, end to end.
/// Integers are refused unless `with_integers`, as among weights they mean a quantised network.
std::map<std::string, Tensor> read_safetensors(const std::filesystem::path& path,
                                               bool with_integers = false);

/// The bytes of such a file.
std::string to_safetensors(const std::map<std::string, Tensor>& tensors);

}  // namespace dgprobe
