// The paper's Table 2: a row for each class, with the median over its clouds.

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "stages/lib/numerics/statistics.hpp"
#include "stages/report/rows.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

struct Column {
  const char* quantity = nullptr;
  const char* timestep = nullptr;  ///< The parameter that holds its t.
  bool per_point = false;
};

constexpr std::array<Column, 7> kMeasured{{
    {.quantity = "rho", .timestep = "t"},
    {.quantity = "alpha_hat", .timestep = "t"},
    {.quantity = "lid_flipd", .timestep = "t", .per_point = true},
    {.quantity = "kappa_max"},
    {.quantity = "plateau", .timestep = "plateau_t"},
    {.quantity = "basins", .timestep = "t"},
    {.quantity = "chamfer"},
}};
constexpr std::array<Column, 2> kCalibrated{
    {{.quantity = "lid", .per_point = true}, {.quantity = "betti_0"}}};

struct ShapeClass {
  std::string name;
  int64_t true_dim;
  int64_t betti_sum;
  std::map<std::string, int64_t> clouds;  ///< Each cloud's number of points, by its label.
};

std::vector<ShapeClass> read_classes(const Context& context) {
  std::vector<ShapeClass> classes;
  for (const auto& item : context.inputs("clouds")) {
    const ArtifactReader cloud = item.open();
    const auto name = cloud.attribute<std::string>("class");
    if (classes.empty() || classes.back().name != name) {
      const auto betti = cloud.read<int64_t>("betti");
      classes.push_back({.name = name,
                         .true_dim = cloud.attribute<int64_t>("true_dim"),
                         .betti_sum = std::reduce(betti.begin(), betti.end()),
                         .clouds = {}});
    }
    classes.back().clouds[item.label] = cloud.shape("x").front();
  }
  return classes;
}

struct Cell {
  Estimate median;  ///< It is no more certain than the least certain cloud.
  double least = kNone;
  double most = kNone;
};

Cell summarise(const Context& context, const std::vector<ReportRow>& rows, const ShapeClass& shape,
               const Column& column) {
  Cell cell;
  std::vector<double> values;
  for (const ReportRow& row : rows) {
    if (row.quantity != column.quantity || !shape.clouds.contains(row.point) ||
        (column.timestep != nullptr && row.t != context.integer(column.timestep))) {
      continue;
    }
    values.push_back(row.estimate.value /
                     static_cast<double>(column.per_point ? shape.clouds.at(row.point) : 1));
    cell.median = combined(cell.median, row.estimate, kNone);
  }
  if (values.size() != shape.clouds.size()) {
    throw InputError(
        fmt::format("Table 2 needs one '{}' for each cloud, at its timestep", column.quantity));
  }
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return cell;
  cell.median.value = median(values);
  cell.least = std::ranges::min(values);
  cell.most = std::ranges::max(values);
  return cell;
}

/// By class and quantity.
using Published = std::map<std::pair<std::string, std::string>, std::string>;

Published read_published(const Context& context) {
  if (context.files("published").empty()) return {};
  const YAML::Node table = YAML::LoadFile(context.path("published").string())["table2"];
  Published published;
  for (size_t i = 0; i < table["class"].size(); ++i) {
    for (const Column& column : kMeasured) {
      published[{table["class"][i].Scalar(), column.quantity}] = table[column.quantity][i].Scalar();
    }
  }
  return published;
}

void run(Context& context) {
  const std::vector<ReportRow> rows = read_rows(context);
  Published published = read_published(context);

  std::vector<std::string> header{"class", "true_dim", "betti_sum"};
  std::vector<Column> columns(kMeasured.begin(), kMeasured.end());
  if (context.boolean("calibrated"))
    columns.insert(columns.end(), kCalibrated.begin(), kCalibrated.end());
  for (const Column& column : columns) header.emplace_back(column.quantity);
  TextTable exact{header};
  TextTable rounded{header};
  TextTable beside{header};
  TextTable details{{"class", "quantity", "median", "min", "max", "status", "published"}};
  for (const ShapeClass& shape : read_classes(context)) {
    for (TextTable* table : {&exact, &rounded, &beside}) {
      table->push_back(
          {shape.name, std::to_string(shape.true_dim), std::to_string(shape.betti_sum)});
    }
    for (const Column& column : columns) {
      const Cell cell = summarise(context, rows, shape, column);
      const std::string& paper = published[{shape.name, column.quantity}];
      exact.back().push_back(exact_text(cell.median.value));
      rounded.back().push_back(marked_text(cell.median));
      beside.back().push_back(marked_text(cell.median) + (paper.empty() ? "" : " (" + paper + ")"));
      details.push_back({shape.name, column.quantity, exact_text(cell.median.value),
                         exact_text(cell.least), exact_text(cell.most),
                         std::string(name_of(cell.median.status)), paper});
    }
  }

  const std::string key =
      "Medians over each class's clouds, with dimensions for each 3-D point. ≥ marks a lower "
      "bound, and ? a class with an unresolved cloud.\n";
  const std::string name = context.text("name");
  pipeline::write_file(context.output_file(name + ".csv"), to_csv(exact));
  pipeline::write_file(context.output_file(name + ".md"), to_markdown(rounded) + "\n" + key);
  pipeline::write_file(context.output_file(name + ".tex"), "% " + key + to_latex(rounded));
  pipeline::write_file(context.output_file(name + "_details.csv"), to_csv(details));
  context.print((context.files("published").empty() ? "" : "Table 2: ours (published)\n") +
                to_columns(beside) + key);
}

const Stage stage(
    {
        .name = "table2",
        .summary = "The paper's Table 2, with the median over each class's clouds. It prints the "
                   "published values beside ours.",
        .inputs = {{.name = "clouds", .accepts = "shapes"}, rows_input()},
        .params =
            {
                count("t", 4, "The timestep of ρ, α̂, FLIPD and the basins.", 0),
                count("plateau_t", 2, "The timestep of the plateau.", 0),
                {.name = "published",
                 .type = Type::file,
                 .fallback = pipeline::no_files(),
                 .doc = "The paper's figures, to print beside ours."},
                flag("calibrated", "Add the columns `lid` and `betti_0`."),
                {.name = "name",
                 .type = Type::text,
                 .fallback = "table2",
                 .doc = "The files' name."},
            },
        .output = "files",
        .writes = "`table2.csv`, `.md` and `.tex`, and `table2_details.csv` with each cell's "
                  "range, status and published value.",
    },
    run);

}  // namespace
}  // namespace dgprobe
