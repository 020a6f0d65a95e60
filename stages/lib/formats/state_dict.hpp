#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// The floating-point tensors of a `.bin` file that torch.save wrote, in single precision. Nothing
/// in the file is executed.
std::map<std::string, Tensor> read_state_dict(const std::filesystem::path& path);

}  // namespace dgprobe
