#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "stages/lib/network/network.hpp"

namespace dgprobe {

/// A saved TorchScript module with `forward(x [B, shape…] float32, t [B] int64)`, whose output has
/// the shape of x. Such a file is a program: loading and running it executes its code.
std::shared_ptr<const Network> torchscript_network(const std::string& archive,
                                                   const std::vector<int64_t>& shape,
                                                   at::Device device);

/// A module failed on points of some shape, and may take another.
struct WrongShape : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// A module does not say what it takes, so this is the first of `shapes` that it runs on. Refuses a
/// module that is random, that mixes the points of a batch, or whose trace kept the batch size or
/// the timestep of its example.
std::vector<int64_t> check_torchscript(const std::string& archive,
                                       const std::vector<std::vector<int64_t>>& shapes,
                                       int64_t timesteps);

Network::Traits torchscript_traits(const std::vector<int64_t>& shape, at::Device device);

}  // namespace dgprobe
