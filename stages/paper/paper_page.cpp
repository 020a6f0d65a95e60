#include <algorithm>

#include "stages/report/html.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  std::vector<pipeline::InputItem> exhibits = context.inputs("exhibits");
  std::ranges::stable_sort(exhibits, {}, &pipeline::InputItem::label);
  std::string body = html_element(
      "p",
      "The tables and figures of G. Verbii, “Extracting Local Manifold Geometry from Pretrained "
      "Diffusion Models in One Inverse Step” (GALOP workshop at KDD 2026), computed again by "
      "dgprobe. The paper gives no seeds and leaves several counts open, so equal digits are not "
      "to be expected. A model that could not be downloaded has an empty column and no figure.");
  for (const auto& [start, heading] : {std::pair{"claims", "Verdicts"},
                                       {"table", "Tables"},
                                       {"figure", "Figures"},
                                       {"ablation", "Ablations"},
                                       {"", "Others"}}) {
    std::string section;
    std::erase_if(exhibits, [&](const pipeline::InputItem& exhibit) {
      // NOLINTNEXTLINE(modernize-type-traits): it takes the binding for a trait
      if (!exhibit.label.starts_with(start)) return false;
      section += exhibit.open().read<std::string>("html").front();
      return true;
    });
    if (!section.empty()) body += html_element("h2", heading) + section;
  }
  pipeline::write_file(context.output_file("report.html"),
                       html_page("The paper, computed again", body));
}

const Stage stage(
    {
        .name = "paper_page",
        .summary = "Puts the verdicts, tables, figures and ablations on one page.",
        .inputs = {{.name = "exhibits", .accepts = "files", .many = true, .optional = true}},
        .output = "files",
        .writes = "`report.html`.",
    },
    run);

}  // namespace
}  // namespace dgprobe
