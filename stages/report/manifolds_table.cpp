// Scores `data_lid` on sets whose dimension is known, beside the errors of other programs.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "stages/lib/formats/table.hpp"
#include "stages/report/rows.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

/// After the set, its suite and its dimension.
constexpr size_t kFirstPeer = 3;

struct Score {
  double points = 0;
  double error = 0;
  double settled = 0;
  double wrong = 0;             ///< Of the settled ones.
  std::vector<double> peers{};  ///< Their errors, summed as ours is.

  void add(const Estimate& found, double truth, const std::vector<double>& peer_errors) {
    points += 1;
    error += std::abs(found.value - truth);
    settled += found.status == Status::ok ? 1 : 0;
    wrong += found.status == Status::ok && found.value != truth ? 1 : 0;
    peers.resize(peer_errors.size());
    std::ranges::transform(peers, peer_errors, peers.begin(), std::plus());
  }

  [[nodiscard]] std::vector<std::string> cells(std::vector<std::string> start, bool exact) const {
    const auto mean = [&](double sum) {
      return exact ? exact_text(sum / points) : fmt::format("{:.2f}", sum / points);
    };
    const auto share = [&](double part, double whole) {
      if (whole == 0) return std::string();
      return exact ? exact_text(part / whole) : fmt::format("{:.1f}%", 100 * part / whole);
    };
    start.append_range(std::array{share(settled, points), share(wrong, settled), mean(error)});
    start.append_range(peers | std::views::transform(mean));
    return start;
  }
};

void run(Context& context) {
  std::map<std::string, std::vector<Estimate>> found;
  for (const ReportRow& row : read_rows(context)) {
    if (row.quantity == "lid") found[row.grid.at("set")].push_back(row.estimate);
  }
  const std::vector<Column> columns = read_table(context.path("peers")).columns;
  if (columns.size() < kFirstPeer) throw InputError("`peers` needs a set, a suite and a dimension");
  std::vector<std::string> header{"set", "d", "ok", "wrong of ok", "dgprobe"};
  for (const Column& peer : columns | std::views::drop(kFirstPeer))
    header.push_back(peer.name.value_or(""));

  TextTable exact{header};
  std::string page =
      "Each method's column is its mean absolute error. docs/data.md has the method.\n";
  for (const auto suite : std::views::iota(size_t{0}, columns[0].words.size()) |
                              std::views::chunk_by([&](size_t a, size_t b) {
                                return columns[1].words.at(a) == columns[1].words.at(b);
                              })) {
    TextTable brief{header};
    Score total;
    for (const size_t i : suite) {
      const std::string& name = columns[0].words[i];
      const double truth = columns[2].values.at(i);
      std::vector<double> peers;
      for (const Column& peer : columns | std::views::drop(kFirstPeer))
        peers.push_back(peer.values.at(i));
      Score score;
      for (const Estimate& estimate : found[name]) {
        score.add(estimate, truth, peers);
        total.add(estimate, truth, peers);
      }
      if (score.points == 0) continue;
      exact.push_back(score.cells({name, exact_text(truth)}, /*exact=*/true));
      brief.push_back(score.cells({name, exact_text(truth)}, /*exact=*/false));
    }
    if (total.points == 0) continue;
    const std::string& title = columns[1].words.at(suite.front());
    exact.push_back(total.cells({title, ""}, /*exact=*/true));
    brief.push_back(total.cells({"all", ""}, /*exact=*/false));
    page += fmt::format("\n## {}\n\n{}", markdown_text(title), to_markdown(brief));
    context.print(fmt::format("{}\n{}", title, to_columns(brief)));
  }
  pipeline::write_file(context.output_file("manifolds.csv"), to_csv(exact));
  pipeline::write_file(context.output_file("manifolds.md"), page);
}

const Stage stage(
    {
        .name = "manifolds_table",
        .summary = "Scores `lid` on each `set` of a grid. Every point counts with its best value.",
        .inputs = {rows_input()},
        .params = {{.name = "peers",
                    .type = Type::file,
                    .doc = "A table of each set's name, suite and dimension, and then the error of "
                           "each other method."}},
        .output = "files",
        .writes = "`manifolds.csv` and `manifolds.md`.",
    },
    run);

}  // namespace
}  // namespace dgprobe
