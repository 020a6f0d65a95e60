#pragma once

#include <Eigen/Core>
#include <set>
#include <vector>

namespace dgprobe {

/// Distance from a cloud of vectors, in units of its own spread along each direction.
class Mahalanobis {
 public:
  /// They have one length, and there are at least three.
  explicit Mahalanobis(const std::vector<std::vector<double>>& members);

  /// The root of its mean square over the directions, so that a typical vector has about 1. A
  /// member is left out of the cloud for its own distance, which would otherwise flatter it.
  [[nodiscard]] double distance(const std::vector<double>& vector) const;

 private:
  std::set<std::vector<double>> members_;
  double count_;
  Eigen::VectorXd mean_;
  /// The sum of the outer products about the mean.
  Eigen::MatrixXd scatter_;
};

}  // namespace dgprobe
