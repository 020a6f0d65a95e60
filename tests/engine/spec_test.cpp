#include <fmt/format.h>

#include <random>

#include "pipeline/core/suggest.hpp"
#include "tests/engine/workspace.hpp"

namespace dgprobe::pipeline {
namespace {

using Spec = Workspace;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kSource = "nodes:\n  a: {stage: numbers, with: {values: [6]}}\n";

TEST_F(Spec, MistakesGetTheFileTheLineAndTheNearestName) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"b: {stage: divde, in: {x: a}}", "unknown stage 'divde'; did you mean 'divide'?"},
      {"b: {stage: divide, in: {x: a}, with: {levle: 1}}",
       "parameter 'levle'; did you mean 'level'?"},
      {"b: {stage: divide, in: {x: a}, grid: {bye: [1]}}", "axis 'bye'; did you mean 'by'?"},
      {"b: {stage: divide, in: {y: a}}", "input 'y'; did you mean 'x'?"},
      {"b: {stage: divide, in: {x: aa}}", "unknown node 'aa'; did you mean 'a'?"},
      {"b: {stage: divide, in: {x: a}, wiht: {}}", "did you mean 'with'?"},
      {"b: {stage: divide, in: {x: a}, with: {mode: flor}}", "did you mean 'floor'?"},
      {"b: {stage: divide, in: {x: a}, with: {by: 1.5}}", "'by' must be an integer, not '1.5'"},
      {"b: {stage: divide, in: {x: a}, with: {by: [1]}}", "'by' must be an integer, not a list"},
      {"b: {stage: divide, in: {x: a}, with: {rate: .nan}}", "'rate' must be a number"},
      {"b: {stage: divide, in: {x: a}, with: {level: -1}}", "must be at least 0"},
      {"b: {stage: divide, in: {x: a}, grid: {level: [9, 10]}}", "the nearest valid value is 9"},
      {"b: {stage: divide, in: {x: a}, with: {by: $missing}}", "unknown parameter 'missing'"},
      {"b: {stage: divide, in: {x: b}}", "cycle: b -> b"},
      {"b: {stage: divide}", "needs the input 'x'"},
      {"b: {stage: numbers}", "needs the parameter 'values'"},
      {"b: {stage: length, with: {of: absent.txt}}", "absent.txt' does not exist"},
      {"b: {stage: divide, in: {x: a}, grid: {by: []}}", "has no values"},
      {"a: {stage: numbers}", "duplicate key 'a', first given on line 2"},
      {"../b: {stage: numbers}", "only letters, digits"},
  };
  for (const auto& [line, message] : cases) {
    EXPECT_THAT(refusal(fmt::format("{}  {}\n", kSource, line)),
                AllOf(HasSubstr("test.yaml:3: "), HasSubstr(message)));
    EXPECT_FALSE(fs::exists(path("store"))) << line;
  }
}

TEST_F(Spec, ACycleIsSpelledOutWithoutTheNodesThatOnlyFollowIt) {
  EXPECT_THAT(refusal(R"(nodes:
  after: {stage: divide, in: {x: b}}
  b: {stage: divide, in: {x: c}}
  c: {stage: divide, in: {x: b}})"),
              HasSubstr("test.yaml:4: cycle: b -> c -> b"));
}

TEST_F(Spec, AnOutputOfTheWrongKindIsRefused) {
  EXPECT_THAT(
      refusal(
          "nodes:\n  a: {stage: length, with: {of: test.yaml}}\n  b: {stage: divide, in: {x: a}}"),
      HasSubstr("takes numbers, but 'a' is a length node"));
}

TEST_F(Spec, ABadValueIsBlamedWhereItWasGiven) {
  const std::string yaml = "params:\n  levels:\n    - 1\n    - 50\n" + kSource +
                           "  b: {stage: divide, in: {x: a}, grid: {level: $levels}}";
  EXPECT_THAT(refusal(yaml), AllOf(HasSubstr("test.yaml:4: "), HasSubstr("test.yaml:7)")));
  EXPECT_THAT(refusal(yaml, {"levels=[x]"}), HasSubstr("--set levels: 'level' must be an integer"));
  EXPECT_THAT(refusal(yaml, {"level=[1]"}), HasSubstr("did you mean 'levels'?"));
}

TEST_F(Spec, TheIncludingFileWinsAndSetWinsOverBoth) {
  write("library/base.yaml", "params: {by: 2, rate: 1}\n" + kSource +
                                 "  b: {stage: divide, in: {x: a}, with: {by: $by, rate: $rate}}\n"
                                 "  c: {stage: divide, in: {x: a}}");
  const std::string yaml = "include: [base.yaml]\nparams: {by: 3, rate: 2}\nnodes: {c: }";
  const Graph graph = plan(yaml, {"rate=1e-4", "b.level=5", "seed=7"});
  ASSERT_THAT(names_of(graph), ElementsAre("a", "b"));
  EXPECT_EQ(graph[1].params,
            (Json{{"by", 3}, {"rate", 1e-4}, {"level", 5}, {"mode", "floor"}, {"seed", 7}}));
  EXPECT_THAT(refusal("include: base.yaml\nparams: {rat: 2}"),
              HasSubstr("test.yaml:2: no node uses the parameter 'rat'; did you mean 'rate'?"));
}

TEST_F(Spec, GridsPairOnSharedAxesAndGatherTheRest) {
  const Graph graph = plan(kSource + R"(
  b: {stage: divide, in: {x: a}, grid: {by: [1, [2, 1]], level: [3, 4]}}
  c: {stage: total, in: {terms: b}, grid: {by: 2}}
  d: {stage: total, in: {terms: b}})");
  ASSERT_THAT(names_of(graph), ElementsAre("a", "b[by=1,level=3]", "b[by=1,level=4]",
                                           "b[by=2,level=3]", "b[by=2,level=4]", "c[by=2]", "d"));
  EXPECT_THAT(graph[5].inputs.at("terms"), ElementsAre(3, 4));
  EXPECT_THAT(graph[6].inputs.at("terms"), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(names_of(subgraph(graph, {"c"})),
              ElementsAre("a", "b[by=2,level=3]", "b[by=2,level=4]", "c[by=2]"));
  EXPECT_THAT(names_of(subgraph(graph, {"b[by=1,level=4]"})), ElementsAre("a", "b[by=1,level=4]"));
  EXPECT_THROW(subgraph(graph, {"e"}), InputError);
}

TEST_F(Spec, ASingleInputTakesWhicheverSourceHasItsGridPoint) {
  const std::string yaml = "params: {by: [1, 3]}\n" + kSource + R"(
  b: {stage: divide, in: {x: a}, grid: {by: [1, 2]}}
  c: {stage: divide, in: {x: a}, grid: {by: [2, 3]}}
  d: {stage: divide, in: {x: [b, c]}, grid: {by: $by}})";
  EXPECT_THAT(names_of(subgraph(plan(yaml), {"d"})),
              ElementsAre("a", "b[by=1]", "c[by=3]", "d[by=1]", "d[by=3]"));
  EXPECT_THAT(refusal(yaml, {"by=2"}), HasSubstr("d[by=2] pairs with 2"));
  EXPECT_THAT(refusal(yaml, {"by=4"}), HasSubstr("d[by=4] pairs with 0"));
}

TEST_F(Spec, GridsThatCannotPairAreRefused) {
  const std::string yaml = kSource + "  b: {stage: divide, in: {x: a}, grid: {by: [1, 2]}}\n";
  EXPECT_THAT(refusal(yaml + "  c: {stage: divide, in: {x: b}}"), HasSubstr("c pairs with 2"));
  EXPECT_THAT(refusal(yaml + "  c: {stage: divide, in: {x: b}, grid: {by: 3}}"),
              HasSubstr("no grid point by=3"));
}

TEST_F(Spec, AFileMeansTheSameHoweverItWasSaved) {
  const Json plain =
      plan(kSource + "  b: {stage: divide, in: {x: a}, with: {by: 10, mode: 'no'}}")[1].params;
  const Json typed =
      plan(
          "\xEF\xBB\xBF---\r\nnodes:\r\n  b:\r\n    with: {mode: no, by: 1e1, rate: +1.0}\r\n"
          "    in: {x: [a]}\r\n    stage: \"divide\"\r\n  a: {stage: numbers, with: {values: "
          "6}}\r\n")[1]
          .params;
  EXPECT_EQ(to_line(plain), to_line(typed));
  EXPECT_THAT(refusal("nodes:\n\ta:\n\t\tstage: numbers\n\tb: {}\n"), HasSubstr("not tabs"));
}

TEST_F(Spec, InputThatWouldExplodeIsRefused) {
  std::string aliases = "params:\n  p0: &p0 [1, 1, 1, 1, 1, 1, 1, 1]\n";
  std::string references = "params:\n  p0: [1, 1, 1, 1, 1, 1, 1, 1]\n";
  for (int i = 1; i < 12; ++i) {
    aliases += fmt::format("  p{0}: &p{0} [*p{1}, *p{1}, *p{1}, *p{1}, *p{1}, *p{1}]\n", i, i - 1);
    references += fmt::format("  p{0}: [$p{1}, $p{1}, $p{1}, $p{1}, $p{1}, $p{1}]\n", i, i - 1);
  }
  EXPECT_THAT(refusal(aliases + kSource), HasSubstr("passes the limit"));
  EXPECT_THAT(refusal(references + kSource), HasSubstr("too many values"));
  EXPECT_THAT(refusal("params: {a: $b, b: $a}\n" + kSource), HasSubstr("in a cycle"));
  EXPECT_THAT(refusal("params: &self {a: *self}\n" + kSource), HasSubstr("passes the limit"));
  EXPECT_THAT(refusal("include: [test.yaml]\n" + kSource), HasSubstr("test.yaml:1: include cycle"));

  std::string hundred = "0";
  for (int i = 1; i < 100; ++i) hundred += fmt::format(", {}", i);
  EXPECT_THAT(
      refusal(
          kSource +
          fmt::format(
              "  b: {{stage: divide, in: {{x: a}}, grid: {{by: [{0}], rate: [{0}], seed: [{0}]}}}}",
              hundred)),
      HasSubstr("past 100000 nodes"));
}

TEST_F(Spec, DamagedFilesAreReadOrRefusedButNeverCrash) {
  const std::string valid =
      "params: {p: [1, 2]}\n" + kSource +
      "  b: {stage: divide, in: {x: a}, grid: {by: $p}}\n"
      "  c:\n    stage: total\n    in:\n      terms: [b, a]\n    publish: true\n";
  constexpr std::string_view kAlphabet = "{}[]:,-$&*#'\" \n\tab1\xff";
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 500; ++trial) {
    std::string text = valid;
    for (auto edits = 1 + (random() % 3); edits > 0; --edits) {
      text.replace(random() % text.size(), random() % 3, random() % 2,
                   kAlphabet[random() % kAlphabet.size()]);
    }
    try {
      EXPECT_FALSE(plan(text).empty()) << text;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("test.yaml")) << text;
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST(EditDistance, CountsInsertionsDeletionsAndSubstitutions) {
  EXPECT_EQ(edit_distance("kitten", "sitting"), 3);
  EXPECT_EQ(edit_distance("", "abc"), 3);
  EXPECT_EQ(edit_distance("flipd", "flipd"), 0);
}

}  // namespace
}  // namespace dgprobe::pipeline
