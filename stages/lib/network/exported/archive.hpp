// A .pt2 file is a zip. models/model.json has the graph, and data/weights/ and data/constants/ each
// have a JSON index and the raw bytes of their tensors. The pickles in it are never opened.
#pragma once

#include <filesystem>

#include "stages/lib/network/exported/program.hpp"
#include "stages/lib/network/weights.hpp"

namespace dgprobe::exported {

/// The bytes of the records that `parse` needs, by their names without folders.
NamedTensors read_archive(const std::filesystem::path& path);

/// Tensors in half precision become single. It runs nothing, and leaves out whatever the output
/// does not need. Its errors follow the file's name.
Program parse(const NamedTensors& records, at::Device device);

}  // namespace dgprobe::exported
