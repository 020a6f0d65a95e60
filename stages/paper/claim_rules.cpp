#include "stages/paper/claim_rules.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "stages/lib/numerics/statistics.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

/// The paper's t_low.
constexpr int64_t kLow = 4;

constexpr const char* kImageCount =
    "With a converged ρ, the evaluations of g are within 1 of Eq. 4's number.";

std::string shown(const Selection& rows) { return marked_text(rows.median()); }

bool is_measured(const Selection& rows) { return rows.median().status == Status::ok; }

/// It holds if there is a case, and it holds in each.
template <class Cases, class Test>
Outcome for_all(const std::string& what, const Cases& cases, const Test& test) {
  Outcome all{.holds = !cases.empty(), .evidence = what};
  const char* separator = " ";
  for (const auto& one : cases) {
    const Outcome outcome = test(one);
    all.holds = all.holds && outcome.holds;
    all.evidence += std::exchange(separator, ", ") + outcome.evidence;
  }
  return all;
}

template <class Test>
Outcome for_each_guidance(const Findings& model, const std::string& what, double least,
                          const Test& test) {
  std::vector<double> scales = model.all.along("guidance");
  std::erase_if(scales, [&](double w) { return w < least; });
  return for_all(what, scales, [&](double w) { return test(model.all.where("guidance", w)); });
}

template <class Test>
Outcome for_each_class(const Findings& model, const std::string& what, const Test& test) {
  const Selection unguided = model.all.without("guidance");
  return for_all(what, unguided.classes(), [&](const std::string& name) {
    Outcome outcome = test(unguided.in_class(name));
    outcome.evidence.insert(0, name + " ");
    return outcome;
  });
}

Outcome count_is_predicted(const Selection& rows) {
  const Selection measured = rows.of("picard_iters");
  const Selection predicted = rows.of("picard_predicted");
  return {.holds = is_measured(measured) && is_measured(predicted) &&
                   std::abs(measured.value() - predicted.value()) <= 1,
          .evidence = shown(measured) + " for " + shown(predicted)};
}

Outcome image_count(const Findings& model) {
  Outcome outcome = count_is_predicted(model.all);
  outcome.evidence =
      "measured " + outcome.evidence + " predicted, with ρ = " + shown(model.all.of("rho"));
  return outcome;
}

Outcome banach_fit(const Findings& model) {
  std::vector<double> x;
  std::vector<double> counts;
  for (const double w : model.all.along("guidance")) {
    x.push_back(1 / (1 - model.all.where("guidance", w).of("rho").value()));
    counts.push_back(model.all.where("guidance", w).of("picard_iters").value());
  }
  const double fit = fit_line(x, counts).r_squared;
  return {.holds = fit > 0.99, .evidence = fmt::format("R² = {:.3f}", fit)};
}

Outcome picard_slope(const Selection& rows) {
  const double ratio = std::log(rows.of("picard_rate").value()) / std::log(rows.of("rho").value());
  return {.holds = ratio >= 0.8 && ratio <= 1.25, .evidence = rounded_text(ratio)};
}

std::string fate_of(const Selection& iterations) {
  if (is_measured(iterations)) return "converges";
  return iterations.median().status == Status::lower_bound ? "stalls" : "diverges";
}

Outcome newton_stalls(const Selection& rows) {
  const Selection nri = rows.of("nri_iters");
  const Selection gnri = rows.of("gnri_iters");
  return {.holds = !is_measured(nri) && !is_measured(gnri) && rows.of("certified").value() == 0,
          .evidence = fate_of(nri) + "/" + fate_of(gnri)};
}

/// The rows whose timestep lies between the two.
Selection between(Selection rows, int64_t first, int64_t last) {
  std::erase_if(rows.rows, [&](const ReportRow& row) { return row.t < first || row.t > last; });
  return rows;
}

/// The timestep of the largest median, and that median.
std::pair<double, double> peak_of(const Selection& rows) {
  const auto curve = rows.curve("t", "", 0).rows;
  if (curve.empty()) return {kNone, kNone};
  const auto top = std::ranges::max(curve, {}, [](const auto& row) { return row[1]; });
  return {top[0], top[1]};
}

Outcome three_phases(const Findings& model) {
  const Selection kappa = model.all.of("kappa");
  const double late = between(kappa, 66, 1000).value();
  const double middle = between(kappa, 15, 65).value();
  const auto [t, peak] = peak_of(kappa);
  return {.holds = late < middle && t < 15,
          .evidence =
              fmt::format("κ is {} above t = 65 and {} from 15 to 65, and peaks at {} at t = {}",
                          rounded_text(late), rounded_text(middle), rounded_text(peak), t)};
}

Outcome two_spheres_peak(const Findings& model) {
  const Selection kappa = model.all.of("kappa").in_class("two_spheres");
  const double near = peak_of(between(kappa, 32, 47)).second;
  const double beside =
      std::max(peak_of(between(kappa, 15, 31)).second, peak_of(between(kappa, 48, 65)).second);
  return {.holds = near > 2 * beside,
          .evidence = fmt::format("{} near t = 39, and {} beside it", rounded_text(near),
                                  rounded_text(beside))};
}

Outcome contractive_chain(const Findings& model) {
  const std::vector<double> rates = model.all.without("guidance").of("rho").values();
  const double largest = rates.empty() ? kNone : std::ranges::max(rates);
  return {.holds = largest < 0.5, .evidence = "the largest ρ is " + rounded_text(largest)};
}

Outcome undertrained_ambient(const Findings& model) {
  const Selection low = model.all.at(kLow).divided_by(model.dimension / 3);
  return for_all("for each point,",
                 std::vector<std::string>{"lid_flipd", "lid_stanczuk", "lid_yeats"},
                 [&](const std::string& quantity) {
                   return Outcome{.holds = std::abs(low.of(quantity).value() - 3) <= 0.5,
                                  .evidence = quantity + " " + shown(low.of(quantity))};
                 });
}

Outcome morse_count(const Selection& clouds) {
  const Estimate basins = clouds.of("basins").at(kLow).median();
  const bool expected =
      clouds.classes().front() == "sphere" ? basins.value >= 2 : basins.value == 1;
  return {.holds = expected && basins.status == Status::ok, .evidence = marked_text(basins)};
}

Outcome tweedie_topology(const Findings& model) {
  return for_all("β₀/β₁ of", std::vector<std::string>{"torus", "trefoil"},
                 [&](const std::string& name) {
                   const Selection components = model.all.in_class(name).of("tweedie_betti_0");
                   const Selection loops = model.all.in_class(name).of("tweedie_betti_1");
                   return Outcome{.holds = components.value() >= 1 && loops.value() >= 1,
                                  .evidence = name + " " + shown(components) + "/" + shown(loops)};
                 });
}

Outcome yeats_monotone(const Findings& model) {
  const Selection yeats = model.all.of("lid_yeats");
  double before = std::numeric_limits<double>::infinity();
  return for_all("as t rises,", yeats.along("t"), [&](double t) {
    const double value = yeats.where("t", t).value();
    return Outcome{.holds = value < std::exchange(before, value),
                   .evidence = shown(yeats.where("t", t))};
  });
}

Outcome pca_dimension(const Findings& model) {
  const Selection pca = model.all.of("lid_pca");
  Outcome outcome = for_all("as t rises,", pca.along("t"), [&](double t) {
    return Outcome{.holds = is_measured(pca.where("t", t)), .evidence = shown(pca.where("t", t))};
  });
  if (!outcome.holds) outcome.evidence += ": " + pca.median().note;
  return outcome;
}

Outcome independent_agreement(const Findings& model) {
  const double yeats = model.all.of("lid_yeats").at(300).value();
  const Estimate plateau = model.all.of("plateau").at(300).median();
  const double deficit = model.dimension - plateau.value;
  return {
      .holds = std::abs(deficit - yeats) <= 0.1 * yeats && plateau.standard_error <= 0.1 * yeats,
      .evidence = fmt::format("Yeats {}, and D − Π {} ± {}", rounded_text(yeats),
                              rounded_text(deficit), rounded_text(plateau.standard_error))};
}

Outcome image_phases(const Findings& model) {
  const Selection kappa = model.all.of("kappa");
  const std::vector<double> timesteps = kappa.along("t");
  Outcome outcome = for_all("as t rises, κ is", timesteps, [&](double t) {
    return Outcome{.holds = is_measured(kappa.where("t", t)),
                   .evidence = shown(kappa.where("t", t))};
  });
  outcome.holds = outcome.holds && peak_of(kappa).first <= 30 &&
                  peak_of(kappa).second >= 2 * kappa.where("t", timesteps.back()).value();
  return outcome;
}

Outcome image_certificates(const Findings& model) {
  return {.holds = is_measured(model.all.of("certified")) &&
                   model.all.of("certified").value() == (model.name == kCifar10 ? 1 : 0),
          .evidence = "α̂ = " + shown(model.all.of("alpha_hat")) + " against 0.158"};
}

Outcome stanczuk_ambient(const Findings& model) {
  const Selection rows = model.all.of("lid_stanczuk").at(kLow);
  return {.holds = rows.value() >= 0.99 * model.dimension,
          .evidence = fmt::format("{} of D = {}", shown(rows), model.dimension)};
}

}  // namespace

std::map<std::string, Rule> claim_rules() {
  using enum Subject;
  using Model = const Findings&;
  return {
      {"banach_count",
       {synthetic, "At each w, the evaluations of g are within 1 of Eq. 4's number.",
        [](Model model) {
          return for_each_guidance(model, "measured for predicted:", 0, count_is_predicted);
        }}},
      {"banach_fit",
       {synthetic, "The least-squares line of the counts against 1/(1 − ρ) has R² > 0.99.",
        banach_fit}},
      {"picard_slope",
       {synthetic, "At each w, the last step's slope is 0.8 to 1.25 times log ρ.",
        [](Model model) { return for_each_guidance(model, "slope ÷ log ρ:", 0, picard_slope); }}},
      {"newton_plateau",
       {synthetic,
        "At each w ≥ 2, α̂ is above the threshold, and neither solver reaches the tolerance within "
        "its iterations.",
        [](Model model) {
          Outcome outcome = for_each_guidance(model, "NRI/GNRI, as w rises:", 2, newton_stalls);
          outcome.evidence +=
              "; at w = 0: " + newton_stalls(model.all.where("guidance", 0)).evidence;
          return outcome;
        }}},
      {"three_phases",
       {synthetic, "The median κ is lower above t = 65 than from 15 to 65, and peaks below t = 15.",
        three_phases}},
      {"two_spheres_peak",
       {synthetic,
        "That class's largest κ from t = 32 to 47 is over twice its largest elsewhere from 15 to "
        "65.",
        two_spheres_peak}},
      {"contractive_chain",
       {synthetic, "ρ < 0.5 for every cloud at every timestep of the grid.", contractive_chain}},
      {"bimodal_spectrum",
       {synthetic,
        "For each class at t = 2, the histogram's valley is at most half as high as the lower of "
        "two peaks.",
        [](Model model) {
          return for_each_class(model, "valley ÷ peak:", [](const Selection& clouds) {
            const Selection valley = clouds.of("spectrum_valley").at(2);
            return Outcome{.holds = valley.value() <= 0.5, .evidence = shown(valley)};
          });
        }}},
      {"undertrained_ambient",
       {synthetic, "At t = 4, the median of each of the three is within 0.5 of 3 for each point.",
        undertrained_ambient}},
      {"morse_sphere",
       {synthetic,
        "At t = 4, the counts are resolved, the sphere's is at least 2, and the others are 1.",
        [](Model model) { return for_each_class(model, "basins of", morse_count); }}},
      {"tweedie_topology",
       {synthetic,
        "The projected torus and trefoil each keep a component and a loop above the paper's band.",
        tweedie_topology}},
      {"cifar_count", {cifar10, kImageCount, image_count}},
      {"celeba_count", {celebahq, kImageCount, image_count}},
      {"yeats_monotone",
       {both_images, "Each estimate is below that of the timestep before.", yeats_monotone}},
      {"pca_dimension",
       {both_images,
        "At each timestep the estimate is resolved, and not the rank of its own samples.",
        pca_dimension}},
      {"independent_agreement",
       {celebahq, "At t = 300, the two differ by at most 10%, and so does the standard error of Π.",
        independent_agreement}},
      {"image_phases",
       {both_images,
        "Each κ has converged, and it peaks by t = 30 at twice its value at the last timestep.",
        image_phases}},
      {"image_certificates",
       {both_images,
        "With a converged ρ, α̂ is below the threshold for CIFAR-10, and not for CelebA-HQ.",
        image_certificates}},
      {"stanczuk_ambient", {both_images, "At t = 4 it is at least 0.99·D.", stanczuk_ambient}},
      {"linear_cost",
       {both_images,
        "The passes are set by the recipe's counts, and one pass takes at most 10⁷ operations for "
        "each dimension.",
        [](Model model) {
          const double each = model.all.of("pass_gflop").value() * 1e9 / model.dimension;
          return Outcome{.holds = each <= 1e7,
                         .evidence = fmt::format("{:.2g} operations for each dimension", each)};
        }}},
  };
}

}  // namespace dgprobe
