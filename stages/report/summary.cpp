#include "stages/report/summary.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <span>

#include "stages/lib/numerics/statistics.hpp"
#include "stages/report/selection.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

constexpr size_t kMostPoints = 5;
/// Standard errors to each side of a 95% interval.
constexpr double kInterval = 1.96;
/// ρ is known to about 0.1%.
constexpr double kContracts = 0.999;

/// The runs of rows that have the same title.
template <class Title>
std::vector<PointRows> runs_of(const std::vector<ReportRow>& rows, const Title& title) {
  std::vector<PointRows> points;
  for (auto first = rows.begin(); first != rows.end();) {
    const auto end = std::find_if(first, rows.end(), [&](const ReportRow& row) {
      return std::invoke(title, row) != std::invoke(title, *first);
    });
    points.emplace_back(std::exchange(first, end), end);
  }
  return points;
}

/// Leaves the first few, and returns a line about the others.
std::string keep_first(std::vector<PointRows>& points) {
  if (points.size() <= kMostPoints) return "";
  const size_t others = points.size() - kMostPoints;
  points.resize(kMostPoints);
  return fmt::format("{} more points are in report.csv.\n", others);
}

const ReportRow* find(PointRows rows, std::string_view quantity) {
  const auto row = std::ranges::find(rows, quantity, &ReportRow::quantity);
  return row == rows.end() ? nullptr : &*row;
}

std::string dimension(PointRows rows) {
  const ReportRow* row = find(rows, "lid");
  if (row == nullptr) return "";
  const Estimate& lid = row->estimate;
  if (lid.status >= Status::unresolved)
    return fmt::format("Dimension: unresolved, because {}.", lid.note);
  if (lid.status != Status::ok)
    return fmt::format("Dimension: at {} {:.0f}. {}",
                       lid.status == Status::lower_bound ? "least" : "most", lid.value, lid.note);
  const double margin = kInterval * lid.standard_error;
  const std::string interval = margin > 0 ? fmt::format("95% interval {:.1f} to {:.1f}",
                                                        lid.value - margin, lid.value + margin)
                                          : "an exact count";
  return fmt::format("Dimension: {:.0f} ({}). {}", lid.value, interval, lid.note);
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
  return fmt::format("Inversion over {}: Picard iteration {}. The worst step, at t = {}{}.{}",
                     verdict->estimate.note, converges ? "converges" : "does not converge",
                     time_text(verdict->t), details,
                     converges ? "" : " `dgprobe invert` has stronger solvers.");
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
std::string all_round_trips(const Selection& all) {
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

std::string all_verdicts(const Selection& all) {
  const std::vector<double> verdicts = all.of("sampler_converges").values();
  if (verdicts.size() <= kMostPoints) return "";
  return fmt::format("Picard iteration inverts the sampler for {} of the {} points.",
                     std::ranges::count(verdicts, 1), verdicts.size());
}

std::string clipping(const Selection& all) {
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
std::string doubts(PointRows rows) {
  std::map<std::string, int> totals;
  std::map<std::pair<bool, std::string>, std::map<std::string, int>> reasons;
  for (const ReportRow& row : rows) {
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

std::vector<PointRows> by_point(std::vector<ReportRow>& rows) {
  std::ranges::stable_sort(rows, {}, &ReportRow::grid);
  return runs_of(rows, title_of);
}

std::vector<std::string> findings_in_words(PointRows rows) {
  std::vector<std::string> lines{dimension(rows),  sampler(rows), single_step(rows),
                                 round_trip(rows), latent(rows),  topology(rows)};
  std::erase(lines, "");
  return lines;
}

std::vector<std::string> overall_findings(const std::vector<ReportRow>& rows) {
  const Selection all{rows};
  std::vector<std::string> lines{all_verdicts(all), all_round_trips(all), clipping(all)};
  std::erase(lines, "");
  return lines;
}

std::string tabulate(const std::vector<ReportRow>& rows) {
  std::vector<PointRows> points = runs_of(rows, &ReportRow::point);
  const std::string others = keep_first(points);
  std::vector<std::string> header{"quantity", "t"};
  std::map<std::pair<std::string, std::optional<double>>, std::vector<std::string>> lines;
  for (const PointRows& point : points) {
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
  return to_columns(table) + others +
         "± is a standard error. ≥ and ≤ mark bounds, and ? what the method could not resolve.\n";
}

std::string describe(std::vector<ReportRow> rows) {
  std::vector<PointRows> points = by_point(rows);
  const std::string others = keep_first(points);
  std::string text;
  for (const PointRows& point : points) {
    const std::vector<std::string> lines = findings_in_words(point);
    if (lines.empty()) continue;
    text += to_columns({{title_of(point.front())}});
    for (const std::string& line : lines) text += to_paragraph(line);
  }
  text += others;
  for (const std::string& line : overall_findings(rows)) text += line + '\n';
  return text + doubts(rows);
}

}  // namespace dgprobe
