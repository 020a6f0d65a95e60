#include "stages/lib/process/schedule.hpp"

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>

namespace dgprobe {

Schedule::Schedule(std::vector<double> betas) : betas_(std::move(betas)), log_alpha_bars_{0} {
  if (betas_.empty()) throw std::invalid_argument("the schedule has no timesteps");
  for (const double& beta : betas_) {
    if (std::isnan(beta) || beta <= 0 || beta > 1 || (beta == 1 && &beta != &betas_.back())) {
      throw std::invalid_argument(
          fmt::format("each beta must lie between 0 and 1, but one is {}", beta));
    }
    log_alpha_bars_.push_back(log_alpha_bars_.back() + std::log1p(-beta));
  }
}

Schedule Schedule::linear(int64_t steps, double first, double last) {
  std::vector<double> betas;
  betas.reserve(static_cast<size_t>(steps));
  for (int64_t t = 0; t < steps; ++t) {
    betas.push_back(
        t == 0 ? first
               : std::lerp(first, last, static_cast<double>(t) / static_cast<double>(steps - 1)));
  }
  return Schedule(std::move(betas));
}

double Schedule::a(int64_t t) const {
  return std::exp(log_alpha_bars_.at(static_cast<size_t>(t + 1)) / 2);
}

double Schedule::sigma(int64_t t) const {
  return std::sqrt(-std::expm1(log_alpha_bars_.at(static_cast<size_t>(t + 1))));
}

std::vector<double> Schedule::sigmas() const {
  std::vector<double> levels(betas_.size());
  for (size_t t = 0; t < levels.size(); ++t) levels[t] = sigma(static_cast<int64_t>(t));
  return levels;
}

}  // namespace dgprobe
