#include "stages/lib/numerics/mahalanobis.hpp"

#include <Eigen/Cholesky>
#include <cmath>

namespace dgprobe {
namespace {

/// Keeps a coordinate that is the same in every member from dividing by 0.
constexpr double kLeastVariance = 1e-8;

Eigen::VectorXd as_vector(const std::vector<double>& values) {
  return Eigen::Map<const Eigen::VectorXd>(values.data(), std::ssize(values));
}

}  // namespace

Mahalanobis::Mahalanobis(const std::vector<std::vector<double>>& members)
    : members_(members.begin(), members.end()), count_(static_cast<double>(members.size())) {
  const int64_t size = std::ssize(members.front());
  mean_.setZero(size);
  scatter_.setZero(size, size);
  for (const auto& member : members) mean_ += as_vector(member) / count_;
  for (const auto& member : members) {
    const Eigen::VectorXd offset = as_vector(member) - mean_;
    scatter_ += offset.lazyProduct(offset.transpose());
  }
}

double Mahalanobis::distance(const std::vector<double>& vector) const {
  Eigen::VectorXd offset = as_vector(vector) - mean_;
  Eigen::MatrixXd scatter = scatter_;
  double count = count_;
  if (members_.contains(vector)) {
    const double stretch = count / (count - 1);
    scatter -= stretch * offset.lazyProduct(offset.transpose());
    offset *= stretch;
    --count;
  }
  // Few members understate the spread along the thinnest directions. Adding a share of each
  // variance makes up for it, and that share falls with the square of their number.
  const auto size = static_cast<double>(offset.size());
  Eigen::MatrixXd covariance = scatter / (count - 1);
  covariance.diagonal() *= 1 + (0.1 * std::pow(size / count, 2));
  covariance.diagonal().array() += kLeastVariance;
  return std::sqrt(offset.dot(covariance.ldlt().solve(offset)) / size);
}

}  // namespace dgprobe
