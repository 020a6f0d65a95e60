// How far a point's curves lie from those of a reference group.

#include <fmt/format.h>

#include "stages/common/curve_artifact.hpp"
#include "stages/common/declare.hpp"
#include "stages/common/measurements.hpp"
#include "stages/lib/numerics/mahalanobis.hpp"

namespace dgprobe {
namespace {

/// Fewer say too little of how the levels vary together.
constexpr int64_t kFewestReferences = 20;

std::vector<double> features_of(const pipeline::InputItem& item, double ambient) {
  std::vector<double> features;
  for (const CurvePoint& point : read_curve(item.open())) {
    // A logit, as the trace lies between 0 and D, and either end would crowd the points together.
    const double trace = std::clamp(point.trace.value, 0.0, ambient);
    features.push_back(std::log((trace + 1) / (ambient - trace + 1)));
    features.push_back(std::log(point.surprise().value));
  }
  return features;
}

void check_count(int64_t references) {
  if (references < kFewestReferences)
    throw InputError(fmt::format("a reference group needs at least {} points, and this has {}",
                                 kFewestReferences, references));
}

Json inspect(const Context& context) {
  check_count(context.facts("reference").at("items"));
  return {{"items", context.facts("curves").at("items")}};
}

void run(Context& context) {
  double ambient = 0;
  context.for_each_input("points", [&](const pipeline::InputItem& item) {
    if (ambient == 0) ambient = static_cast<double>(c10::multiply_integers(item.open().shape("x")));
  });
  std::vector<std::vector<double>> references;
  context.for_each_input("reference", [&](const pipeline::InputItem& item) {
    references.push_back(features_of(item, ambient));
  });
  std::erase_if(references, [](const std::vector<double>& features) {
    return !std::ranges::all_of(features, [](double value) { return std::isfinite(value); });
  });
  check_count(std::ssize(references));
  const Mahalanobis reference(references);
  context.for_each_input("curves", [&](const pipeline::InputItem& item) {
    const std::vector<double> features = features_of(item, ambient);
    if (features.size() != references.front().size())
      throw InputError("the reference's curves have another number of `levels`");
    ArtifactWriter& artifact = context.output(item.label);
    artifact.set_attribute<int64_t>("passes", 0);
    write_columns(artifact, {{"unusual", {.value = reference.distance(features)}}});
  });
}

const Stage stage(
    {
        .name = "unusual",
        .summary =
            "The Mahalanobis distance of a point's `lid_trace` and `surprise` curves from those of "
            "a reference group, whose `points` give D. It is about 1 for a point like "
            "them. One that is in the group is measured against the others.",
        .inputs = {{.name = "curves", .accepts = "curve"},
                   {.name = "reference", .accepts = "curve"},
                   {.name = "points", .accepts = "points"}},
        .output = "measurements",
        .quantities = {"unusual"},
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
