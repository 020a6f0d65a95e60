#pragma once

#include <memory>
#include <string>
#include <vector>

#include "stages/lib/network/network.hpp"

namespace dgprobe {

/// A saved TorchScript module with `forward(x [B, shape…] float32, t [B] int64)`, whose output has
/// the shape of x. Such a file is a program: loading and running it executes its code.
std::shared_ptr<const Network> torchscript_network(const std::string& archive,
                                                   const std::vector<int64_t>& shape,
                                                   at::Device device);

Network::Traits torchscript_traits(const std::vector<int64_t>& shape, at::Device device);

}  // namespace dgprobe
