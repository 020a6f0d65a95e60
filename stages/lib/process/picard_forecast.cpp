#include "stages/lib/process/picard_forecast.hpp"

#include <ranges>

#include "stages/lib/process/ascent.hpp"

namespace dgprobe {
namespace {

/// A step that can fold is plainly converging if it comes this close this soon. That is under half
/// of what rounding an image to 8 bits does.
constexpr double kCloseMiss = 1e-3;
constexpr int64_t kSoon = 16;
/// Any other step is, once an iteration leaves this share of the miss.
constexpr double kQuickRate = 0.4;
constexpr int64_t kMostIterations = 180;
/// With this many for each step, it is the budget of a point.
constexpr int64_t kUsualIterations = 2;
constexpr int64_t kSpareIterations = 220;
constexpr double kDivergence = 1e4;

/// One point's way through the steps.
struct Course {
  PicardForecast forecast{.converges = {.value = 1}};
  int64_t iterations = 0;
  int64_t most_on_a_step = 0;
  double last_miss = kNone;
  double first_miss = kNone;

  [[nodiscard]] bool goes_on() const { return forecast.converges.value == 1; }

  /// Takes the miss of the k-th iteration on a step, and says whether the step is over.
  bool ends_step(const Step& step, int64_t k, double miss, int64_t budget) {
    if (k == 1) first_miss = miss;
    const double rate = k == 1 ? kNone : miss / last_miss;
    last_miss = miss;
    ++iterations;
    const bool is_plain = is_fragile(step) ? k <= kSoon && miss <= kCloseMiss && rate < 1
                                           : rate <= kQuickRate || (miss <= kCloseMiss && rate < 1);
    const bool converges = is_plain || miss <= InverseOptions().tolerance;
    if (!converges && (k == kMostIterations || miss > kDivergence * first_miss)) {
      forecast.converges.value = 0;
    } else if (!converges && iterations >= budget) {
      forecast.converges = unresolved("several steps are slow, and the forecast ran out of passes");
    }
    if (k > most_on_a_step || !goes_on()) {
      most_on_a_step = k;
      forecast.worst = step;
    }
    return converges || !goes_on();
  }
};

}  // namespace

std::vector<PicardForecast> forecast_picard(const Denoiser& denoiser, std::span<const Step> steps,
                                            const Tensor& x0, const Progress& progress) {
  const int64_t budget = kSpareIterations + (kUsualIterations * std::ssize(steps));
  std::vector<Course> courses(static_cast<size_t>(x0.size(0)));
  Tensor targets = x0.to(denoiser.device(), at::kDouble);
  for (const auto& [done, step] : std::views::enumerate(steps)) {
    const InverseStep inverse(denoiser, step);
    const Tensor x = as_iterated(step).undo(targets, at::zeros_like(targets));
    std::vector active(std::from_range,
                       std::views::iota(int64_t{0}, x0.size(0)) |
                           std::views::filter([&](int64_t i) { return courses[i].goes_on(); }));
    for (int64_t k = 1; !active.empty(); ++k) {
      const Tensor rows = at::tensor(active).to(x.device());
      const Tensor r = inverse.residuals(x.index_select(0, rows), targets.index_select(0, rows));
      x.index_add_(0, rows, r);
      std::vector<int64_t> unfinished;
      for (const auto& [i, miss] : std::views::zip(active, to_vector(inverse.misses(r)))) {
        if (!courses[i].ends_step(step, k, miss, budget)) unfinished.push_back(i);
      }
      active = std::move(unfinished);
    }
    targets = x;
    progress(static_cast<double>(done + 1) / static_cast<double>(steps.size()));
  }

  std::vector<PicardForecast> forecasts;
  forecasts.reserve(courses.size());
  for (const Course& course : courses)
    forecasts.emplace_back(course.forecast).passes = course.iterations * denoiser.branches();
  return forecasts;
}

}  // namespace dgprobe
