#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "stages/lib/formats/arrays.hpp"

namespace dgprobe {

/// The floating-point tensors of a `.bin` file that torch.save wrote, in single precision. Nothing
/// in the file is executed.
std::map<std::string, Tensor> read_state_dict(const std::filesystem::path& path);

/// The tensors anywhere in such a file, by their paths. It throws OtherPickle if the file has other
/// objects, as a whole model or a TorchScript module does.
ArrayShapes torch_arrays(const std::filesystem::path& path);
/// One of them, in the type that it was saved in.
Tensor read_torch_array(const std::filesystem::path& path, const std::string& name);

}  // namespace dgprobe
