#include "stages/lib/datasets/training_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <stdexcept>

#include "stages/lib/numerics/random.hpp"

namespace dgprobe {
namespace {

/// The first place of each distinct row and its count, in the order of the rows' values.
std::pair<Tensor, Tensor> distinct_rows(const Tensor& rows) {
  const auto row = [&, values = rows.const_data_ptr<double>()](int64_t i) {
    return std::span(values + (i * rows.size(1)), static_cast<size_t>(rows.size(1)));
  };
  std::vector places(std::from_range, std::views::iota(int64_t{0}, rows.size(0)));
  std::ranges::stable_sort(places, std::ranges::lexicographical_compare, row);
  std::vector<int64_t> firsts;
  std::vector<int64_t> counts;
  for (const auto same : std::views::chunk_by(
           places, [&](int64_t a, int64_t b) { return std::ranges::equal(row(a), row(b)); })) {
    firsts.push_back(same.front());
    counts.push_back(std::ranges::ssize(same));
  }
  return {at::tensor(firsts), at::tensor(counts)};
}

}  // namespace

TrainingSet TrainingSet::of(const Tensor& rows, const Coordinates* given) {
  const bool are_images = rows.dim() > 2;
  const Tensor values = rows.flatten(1).to(at::kDouble).contiguous();
  auto [order, weights] = distinct_rows(values);
  const int64_t count = order.size(0);
  if (count < kFewestRows && given == nullptr) {
    throw std::invalid_argument(
        fmt::format("it has {} distinct {}{}, and training needs at least {}", count,
                    are_images ? "image" : "row", count == 1 ? "" : "s", kFewestRows));
  }
  if (!are_images) {
    order = order.masked_select(~far_rows(values.index_select(0, order)));
    weights = at::ones_like(order);
  }
  // The most repeated come last, and so are not held out.
  Tensor shuffle = Random(0).permutation(order.size(0));
  shuffle = shuffle.index_select(0, weights.index_select(0, shuffle).argsort(/*stable=*/true));
  order = order.index_select(0, shuffle);

  const double rounding = rows.scalar_type() == at::kDouble ? 1e-14 : 1e-7;
  const Coordinates coordinates =
      given != nullptr ? *given
                       : Coordinates::of(values.index_select(0, order), are_images, rounding);
  return {.coordinates = coordinates,
          .codes = coordinates.encode(values),
          .order = order,
          .weights = weights.index_select(0, shuffle),
          .repeats = rows.size(0) - count,
          .outliers = count - order.size(0)};
}

}  // namespace dgprobe
