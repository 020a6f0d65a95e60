#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "stages/lib/network/network.hpp"
#include "stages/lib/process/process.hpp"

namespace dgprobe {

/// A saved TorchScript module with `forward(x [B, shape…] float32, t [B])`, whose output has
/// the shape of x. t is int64, or float32 if time is continuous. Such a file is a program: loading
/// and running it executes its code.
std::shared_ptr<const Network> torchscript_network(const std::string& archive,
                                                   const std::vector<int64_t>& shape,
                                                   const Process& process, at::Device device);

/// The shape of a point is not known, or a module failed on one and may take another.
struct WrongShape : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// A module does not say what it takes, so this is the first of `shapes` that it runs on. Refuses a
/// module that is random, that mixes the points of a batch, or whose trace kept the batch size or
/// the timestep of its example.
std::vector<int64_t> check_torchscript(const std::string& archive,
                                       const std::vector<std::vector<int64_t>>& shapes,
                                       const Process& process);

}  // namespace dgprobe
