#include <fmt/format.h>

#include <algorithm>

#include "stages/paper/findings.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const std::vector<std::string> words = context.param("settings");
  std::string settings;
  for (size_t i = 0; i + 1 < words.size(); i += 2)
    settings += fmt::format("{}{} {}", i == 0 ? "" : ", ", words[i], words[i + 1]);
  // In the order of the points, whichever node's rows came first.
  const std::vector<pipeline::InputItem> points = context.inputs("points");
  std::map<std::string, size_t> places;
  for (const auto& point : points) places.emplace(point.label, places.size());
  std::vector<ReportRow> rows = read_rows(context);
  std::ranges::stable_sort(rows, {}, [&](const ReportRow& row) {
    return places.emplace(row.point, places.size()).first->second;
  });
  Findings{
      .name = context.text("name"),
      .settings = settings,
      .dimension = static_cast<double>(c10::multiply_integers(points.front().open().shape("x"))),
      .all = {rows}}
      .write(context.output());
}

const Stage stage(
    {
        .name = "collect",
        .summary = "Keeps one model's measurements together, for the tables that span several.",
        .inputs = {{.name = "points", .accepts = "points"}, rows_input()},
        .params = {text_param("name", "", "What those tables call them."),
                   {.name = "settings",
                    .type = Type::text,
                    .fallback = Json::array(),
                    .doc = "Names and values in turn, to print with them.",
                    .list = true}},
        .output = "findings",
        .writes = "`measurements`.",
    },
    run);

}  // namespace
}  // namespace dgprobe
