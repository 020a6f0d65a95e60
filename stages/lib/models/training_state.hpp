// A checkpoint of training: the bytes of some tensors, the losses so far, and a hash of both. Only
// the same code on the same task reads one, so it needs no description of itself.
#pragma once

#include <filesystem>
#include <vector>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

void save_state(const std::filesystem::path& path, const std::vector<Tensor>& tensors,
                const std::vector<double>& losses);

/// Fills the tensors, and returns the losses. If the file is absent or damaged, it changes nothing
/// and returns none.
std::vector<double> restore_state(const std::filesystem::path& path,
                                  const std::vector<Tensor>& tensors);

}  // namespace dgprobe
