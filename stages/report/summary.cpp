#include "stages/report/summary.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <span>

#include "stages/lib/numerics/statistics.hpp"
#include "stages/report/surprise.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

constexpr size_t kMostPoints = 5;
/// ρ is known to about 0.1%.
constexpr double kContracts = 0.999;

std::string others_of(const RowTable::Sections& points) {
  return points.others == 0 ? ""
                            : fmt::format("{} more points are in report.csv.\n", points.others);
}

const ReportRow* find(PointRows rows, std::string_view quantity) {
  const auto row = std::ranges::find(rows, quantity, &ReportRow::quantity);
  return row == rows.end() ? nullptr : &*row;
}

/// At its two ends and in the middle. Empty unless there is a curve.
std::string curve_text(PointRows rows) {
  std::vector<ReportRow> curve;
  std::ranges::copy_if(rows, std::back_inserter(curve), [](const ReportRow& row) {
    return row.quantity == "lid_trace" && !std::isnan(row.estimate.value);
  });
  if (curve.size() < 3) return "";
  std::ranges::sort(curve, {}, &ReportRow::sigma);
  const auto text = [](const ReportRow& row) {
    return fmt::format("{} ± {:.2g} at σ = {:.2g}", marked_text(row.estimate),
                       row.estimate.standard_error, row.sigma);
  };
  return fmt::format("{}, {}, and {}", text(curve.front()), text(curve[curve.size() / 2]),
                     text(curve.back()));
}

std::string dimension(PointRows rows) {
  const ReportRow* row = find(rows, "lid");
  if (row == nullptr || row->estimate.status >= Status::unresolved) {
    const std::string curve = curve_text(rows);
    if (curve.empty())
      return row == nullptr ? ""
                            : fmt::format("Dimension: unresolved, because {}.", row->estimate.note);
    return fmt::format(
        "Dimension: {}.{}", curve,
        row == nullptr ? "" : " No single number was found, because " + row->estimate.note + ".");
  }
  const Estimate& lid = row->estimate;
  if (lid.status != Status::ok)
    return fmt::format("Dimension: at {} {:.0f}. {}",
                       lid.status == Status::lower_bound ? "least" : "most", lid.value, lid.note);
  const double margin = kInterval * lid.standard_error;
  const std::string interval = margin > 0 ? fmt::format("95% interval {:.1f} to {:.1f}",
                                                        lid.value - margin, lid.value + margin)
                                          : "an exact count";
  return fmt::format("Dimension: {:.0f} ({}). {}", lid.value, interval, lid.note);
}

std::string surprise(PointRows rows) {
  const ReportRow* row = find(rows, "surprise");
  const ReportRow* unusual = find(rows, "unusual");
  std::vector<std::string> sentences;
  if (row != nullptr && !row->t)
    sentences.push_back(fmt::format(
        "Surprise: {:.2f}, where the model's own data has about 1.{}", row->estimate.value,
        is_unlike(row->estimate) ? " This point is unlike the model's data." : ""));
  if (unusual != nullptr)
    sentences.push_back(
        fmt::format("Its distance from the reference group is {:.2f}, where a member's is about 1.",
                    unusual->estimate.value));
  return fmt::to_string(fmt::join(sentences, " "));
}

std::string rho_text(const Estimate& rho) {
  return (rho.status == Status::ok ? "ρ = " : "ρ ") + marked_text(rho);
}

std::string sampler(PointRows rows) {
  const ReportRow* verdict = find(rows, "sampler_converges");
  if (verdict == nullptr || verdict->estimate.status != Status::ok) return "";
  const bool converges = verdict->estimate.value == 1;
  std::string details;
  if (const ReportRow* steps = find(rows, "sampler_iters"))
    details += fmt::format(", {} {} iterations", converges ? "takes" : "had not converged after",
                           steps->estimate.value);
  if (const ReportRow* rho = find(rows, "sampler_rho"))
    details += fmt::format(" ({})", rho_text(rho->estimate));
  const char* advice = converges ? "" : " `dgprobe invert` has stronger solvers.";
  if (details.empty())
    return fmt::format(
        "Inversion over {}: Picard iteration {}, by a forecast from its first iterations. The {} "
        "step is at t = {}.{}",
        verdict->estimate.note, converges ? "converges" : "does not converge",
        converges ? "hardest" : "failing", time_text(verdict->t), advice);
  return fmt::format("Inversion over {}: Picard iteration {}. The worst step, at t = {}{}.{}",
                     verdict->estimate.note, converges ? "converges" : "does not converge",
                     time_text(verdict->t), details, advice);
}

/// It is no verdict on a sampler, so it gives way to one.
std::string single_step(PointRows rows) {
  const ReportRow* rho = find(rows, "rho");
  const ReportRow* steps = find(rows, "picard_iters");
  if (rho == nullptr || steps == nullptr || find(rows, "sampler_converges") != nullptr) return "";
  std::string verdict = "may not contract";
  if (rho->estimate.value < kContracts)
    verdict = rho->estimate.status == Status::ok ? "contracts" : "seems to contract";
  return fmt::format(
      "With a stride of 1 at t = {}, as in the paper, the step {} ({}), and Picard iteration {} {} "
      "steps. "
      "A sampler's longer steps are harder.",
      time_text(rho->t), verdict, rho_text(rho->estimate),
      steps->estimate.status == Status::ok ? "converged in" : "had not converged after",
      steps->estimate.value);
}

bool has_value(PointRows rows, std::string_view quantity, double value) {
  const ReportRow* row = find(rows, quantity);
  return row != nullptr && row->estimate.value == value;
}

std::string latent(PointRows rows) {
  const ReportRow* largest = find(rows, "latent_max");
  const ReportRow* norm = find(rows, "latent_norm");
  const ReportRow* rms = find(rows, "latent_rms");
  if (largest == nullptr || norm == nullptr || rms == nullptr) return "";
  return fmt::format(
      "Latent: its largest value is {:.2f} and its norm {:.1f} (RMS {:.2f}, where noise has "
      "1).{}{}",
      largest->estimate.value, norm->estimate.value, rms->estimate.value,
      has_value(rows, "latent_typical", 0) ? " It is not typical noise, so it is unfit for editing "
                                             "or interpolation; more steps often help."
                                           : "",
      has_value(rows, "folds", 1) ? " The sampler folds here, so this is one latent of many." : "");
}

std::string round_trip(PointRows rows) {
  const ReportRow* error = find(rows, "round_trip_rms");
  const ReportRow* passes = find(rows, "inversion_passes");
  if (error == nullptr || passes == nullptr) return "";
  std::vector<std::string> unconverged;
  std::vector<const ReportRow*> steps;
  for (const ReportRow& row : rows) {
    if (row.quantity != "step_passes") continue;
    steps.push_back(&row);
    if (row.estimate.status != Status::ok) unconverged.push_back(time_text(row.t));
  }
  std::string text = fmt::format("Round trip: RMS error {:.1e}, in {} passes.",
                                 error->estimate.value, passes->estimate.value);
  const ReportRow* image = find(rows, "image_round_trip_rms");
  if (const ReportRow* floor = find(rows, "autoencoder_rms");
      floor != nullptr && image != nullptr) {
    text += fmt::format(
        " That is of the codes. The image's is {:.2e}, and the autoencoder's own is {:.2e}.",
        image->estimate.value, floor->estimate.value);
  }
  if (const ReportRow* clipped = find(rows, "clipped_round_trip_rms"))
    text += fmt::format(" With the scheduler's clipping it is {:.1e}.", clipped->estimate.value);
  if (!unconverged.empty())
    return text + fmt::format(" {} of the {} steps did not converge, at t = {}{}.",
                              unconverged.size(), steps.size(),
                              fmt::join(unconverged | std::views::take(kMostPoints), ", "),
                              unconverged.size() > kMostPoints ? ", …" : "");
  if (steps.empty()) return text;
  const ReportRow& hardest =
      *std::ranges::max(steps, {}, [](const ReportRow* row) { return row->estimate.value; });
  return text + fmt::format(" Every step converged; the hardest was t = {1}, with {0}.",
                            hardest.estimate.value, time_text(hardest.t));
}

/// Over all the points, as only the first few are described.
std::string all_round_trips(const RowTable& all) {
  const std::vector<double> errors = all.of("round_trip_rms").values();
  if (errors.size() <= kMostPoints) return "";
  const auto count = [&](const char* quantity, double value) {
    return std::ranges::count(all.of(quantity).values(), value);
  };
  return fmt::format(
      "Of all {}, the median RMS error is {:.1e} and the largest {:.1e}. {} had a step that did "
      "not converge, and {} a latent that is not typical noise. The sampler folds near {} of them. "
      "points.csv names them.",
      errors.size(), median(errors), std::ranges::max(errors),
      std::ssize(errors) - count("unconverged_steps", 0), count("latent_typical", 0),
      count("folds", 1));
}

std::string all_verdicts(const RowTable& all) {
  const std::vector<double> verdicts = all.of("sampler_converges").values();
  if (verdicts.size() <= kMostPoints) return "";
  return fmt::format("Picard iteration inverts the sampler for {} of the {} points{}.",
                     std::ranges::count(verdicts, 1), verdicts.size(),
                     all.times("sampler_iters").empty() ? ", by a forecast" : "");
}

std::string clipping(const RowTable& all) {
  const std::vector<double> errors = all.of("clipped_round_trip_rms").values();
  if (errors.empty()) return "";
  return fmt::format(
      "The model's scheduler clips, which cannot be undone, and gives a median error of {:.1e}. "
      "Decode with "
      "clipping off: DDIMScheduler.from_config(scheduler.config, clip_sample=False, "
      "thresholding=False)",
      median(errors));
}

std::string topology(PointRows rows) {
  std::vector<std::string> counts;
  for (const auto& [quantity, name] :
       {std::pair{"betti_0", "components"}, {"betti_1", "loops"}, {"betti_2", "voids"}}) {
    if (const ReportRow* row = find(rows, quantity))
      counts.push_back(fmt::format("{} {}", name, marked_text(row->estimate)));
  }
  return counts.empty() ? "" : fmt::format("Topology: {}.", fmt::join(counts, ", "));
}

/// A line for each reason, with the quantities that it applies to and how many of their values.
std::string doubts(const RowTable& all) {
  std::map<std::string, int> totals;
  std::map<std::pair<bool, std::string>, std::map<std::string, int>> reasons;
  for (const ReportRow& row : all.rows()) {
    ++totals[row.quantity];
    if (row.estimate.status == Status::ok || row.quantity == "lid" || row.quantity == "step_rate" ||
        row.quantity == "folds")
      continue;
    ++reasons[{row.estimate.status != Status::unresolved, row.estimate.note}][row.quantity];
  }
  std::string text;
  std::string_view heading;
  for (const auto& [reason, quantities] : reasons) {
    const std::string_view kind = reason.first ? "Only bounded\n" : "Unresolved\n";
    if (std::exchange(heading, kind) != kind) text += kind;
    std::vector<std::string> names;
    for (const auto& [quantity, count] : quantities) {
      names.push_back(count == totals[quantity]
                          ? quantity
                          : fmt::format("{} ({} of {} values)", quantity, count, totals[quantity]));
    }
    text += to_paragraph(fmt::format("{}: {}.", fmt::join(names, ", "), reason.second));
  }
  return text;
}

}  // namespace

std::string title_of(const ReportRow& row) {
  return row.grid.empty() ? row.point
                          : fmt::format("{} [{}]", row.point, pipeline::to_coordinates(row.grid));
}

std::vector<std::string> findings_in_words(PointRows rows) {
  std::vector<std::string> lines{dimension(rows),  surprise(rows), sampler(rows), single_step(rows),
                                 round_trip(rows), latent(rows),   topology(rows)};
  std::erase(lines, "");
  return lines;
}

std::vector<std::string> overall_findings(const RowTable& all) {
  std::vector<std::string> lines{all_verdicts(all), all_round_trips(all), clipping(all)};
  std::erase(lines, "");
  return lines;
}

std::string tabulate(const RowTable& all) {
  const RowTable::Sections points = all.sections(kMostPoints, /*by_grid=*/false);
  std::vector<std::string> header{"quantity", "t"};
  std::map<std::pair<std::string, std::optional<double>>, std::vector<std::string>> lines;
  for (const auto& point : points.first) {
    header.push_back(point.front().point);
    for (const ReportRow& row : point) {
      const std::string grid = pipeline::to_coordinates(row.grid);
      const std::string name =
          grid.empty() ? row.quantity : fmt::format("{}[{}]", row.quantity, grid);
      std::vector<std::string>& line = lines[{name, row.t}];
      if (line.empty()) line = {name, time_text(row.t)};
      line.resize(header.size());
      line.back() = text_with_error(row.estimate);
    }
  }
  TextTable table{header};
  for (const auto& [key, line] : lines) table.push_back(line);
  return to_columns(table) + others_of(points) +
         "± is a standard error. ≥ and ≤ mark bounds, and ? what the method could not resolve.\n";
}

std::string describe(const RowTable& all, bool names_points) {
  const RowTable::Sections points =
      names_points ? all.sections(kMostPoints, /*by_grid=*/true) : RowTable::Sections();
  std::string text;
  for (const auto& point : points.first) {
    const std::vector<std::string> lines = findings_in_words(point);
    if (lines.empty()) continue;
    text += to_columns({{title_of(point.front())}});
    for (const std::string& line : lines) text += to_paragraph(line);
  }
  text += others_of(points);
  for (const std::string& line : overall_findings(all)) text += line + '\n';
  return text + doubts(all);
}

}  // namespace dgprobe
