#include <fmt/format.h>

#include "stages/report/findings.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const std::vector<std::string> words = context.param("settings");
  std::string settings;
  for (size_t i = 0; i + 1 < words.size(); i += 2)
    settings += fmt::format("{}{} {}", i == 0 ? "" : ", ", words[i], words[i + 1]);
  Findings{.name = context.text("name"),
           .settings = settings,
           .dimension = static_cast<double>(
               c10::multiply_integers(context.inputs("points").front().open().shape("x"))),
           .all = {read_rows(context)}}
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
