#pragma once

#include <memory>
#include <set>
#include <string>

#include "stages/lib/network/condition.hpp"
#include "stages/lib/network/network.hpp"

namespace dgprobe {

/// A graph from torch.export, as `forward(x)` or `forward(x, t, conditions…)`.
///
/// A denoiser that also predicts its variance returns twice the channels, and the first half
/// counts.
///
/// It becomes a layer graph, which is checked against LibTorch's own run of the program. If the
/// program cannot be one, LibTorch runs and differentiates it whole.
class ExportedNetwork {
 public:
  /// What a graph takes. Finding it runs nothing.
  struct Signature {
    std::vector<int64_t> shape;
    bool takes_time = false;
    bool takes_whole_time = false;
    std::vector<ConditionInput> conditions{};
  };

  /// `file` names it in errors, and `records` are those of `exported::read_archive`.
  static Signature signature_of(const std::string& file, const NamedTensors& records);
  /// `t` is a time at which to try it.
  ExportedNetwork(const std::string& file, const NamedTensors& records, at::Device device,
                  double t = 0);

  [[nodiscard]] const Signature& signature() const;
  /// Of one point's output.
  [[nodiscard]] const std::vector<int64_t>& output_shape() const;
  /// The operations that have LibTorch's derivatives, or "all".
  [[nodiscard]] const std::set<std::string>& fallbacks() const;
  /// The values in one point's largest layer.
  [[nodiscard]] int64_t largest_layer() const;
  [[nodiscard]] const Network::Traits& traits() const;

  /// Refuses a program that mixes the points of a batch.
  static void check(const std::string& file, const NamedTensors& records, double t);

  /// The condition has a tensor for each of the signature's. The networks share their weights.
  [[nodiscard]] std::shared_ptr<const Network> given(const Condition& condition = {}) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace dgprobe
