// A verdict on each of the paper's claims.

#include <fmt/ranges.h>

#include <algorithm>

#include "stages/paper/claim_rules.hpp"
#include "stages/paper/comparison.hpp"
#include "stages/report/html.hpp"

namespace dgprobe {
namespace {

struct Verdict {
  std::string word;
  std::string evidence;
};

/// One failure is enough, even if another model is missing.
Verdict judge(const Rule& rule, const std::vector<Findings>& seeds,
              const std::vector<Findings>& images) {
  std::vector<const Findings*> models;
  std::vector<std::string> missing;
  if (rule.subject == Subject::synthetic) {
    for (const Findings& seed : seeds) models.push_back(&seed);
    if (seeds.empty()) missing.emplace_back("the synthetic model");
  }
  for (const auto& [subject, name] :
       {std::pair{Subject::cifar10, kCifar10}, {Subject::celebahq, kCelebaHq}}) {
    if (rule.subject != subject && rule.subject != Subject::both_images) continue;
    const auto found = std::ranges::find(images, name, &Findings::name);
    if (found == images.end()) missing.emplace_back(name);
    if (found != images.end()) models.push_back(&*found);
  }

  Verdict verdict{.word = missing.empty() ? "holds" : "not_run", .evidence = ""};
  for (const Findings* model : models) {
    const Outcome outcome = rule.test(*model);
    if (!outcome.holds) verdict.word = "fails";
    verdict.evidence +=
        fmt::format("{}{} {}: {}. ", rule.subject == Subject::synthetic ? "Seed " : "", model->name,
                    outcome.holds ? "holds" : "fails", outcome.evidence);
  }
  for (const std::string& name : missing) verdict.evidence += name + " was not run. ";
  verdict.evidence.pop_back();
  return verdict;
}

void run(Context& context) {
  const std::vector<Findings> seeds = Findings::read_all(context, "seeds");
  const std::vector<Findings> images = Findings::read_all(context, "images");
  const std::map<std::string, Rule> rules = claim_rules();
  TextTable exact{{"claim", "verdict", "evidence"}};
  TextTable shown{{"claim", "verdict", "the paper says", "it holds if", "evidence"}};
  std::map<std::string, std::vector<std::string>> names;
  for (const auto& [name, statement] : read_published(context, "claims")) {
    if (!rules.contains(name))
      throw InputError(fmt::format("there is no rule for the claim '{}'", name));
    const auto [word, evidence] = judge(rules.at(name), seeds, images);
    exact.push_back({name, word, evidence});
    shown.push_back({name, word, statement.front(), rules.at(name).words, evidence});
    names[word].push_back(name);
  }
  const std::string summary = fmt::format(
      "Of the paper's {} claims, {} hold, {} fail and {} were not run.", exact.size() - 1,
      names["holds"].size(), names["fails"].size(), names["not_run"].size());
  const std::string caption =
      "A claim about the synthetic model holds if it does for every seed. One about both image "
      "models fails if it does for either. ≥ and ≤ mark bounds, and ? what is unresolved.";
  pipeline::write_file(context.output_file("claims.csv"), to_csv(exact));
  pipeline::write_file(context.output_file("claims.md"),
                       summary + " " + caption + "\n\n" + to_markdown(shown, /*numeric=*/false));
  write_exhibit(context, "claims", html_element("p", summary + " " + caption) + to_html(shown));
  context.print(summary + "\n");
  for (const auto& [word, claims] : names) {
    if (!claims.empty())
      context.print(to_paragraph(fmt::format("{}: {}", word, fmt::join(claims, ", "))));
  }
}

const Stage stage(
    {
        .name = "claims",
        .summary = "Judges each claim of the `published` file by a stated rule: `holds`, `fails` "
                   "or `not_run`. Image models count only under Google's names.",
        .inputs = {findings_input("seeds"), findings_input("images")},
        .params = {published_param()},
        .output = "files",
        .writes = "`claims.csv`, and `claims.md` with each statement and rule.",
    },
    run);

}  // namespace
}  // namespace dgprobe
