#include "pipeline/core/suggest.hpp"
#include "tests/engine/workspace.hpp"

namespace dgprobe::pipeline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Parts : public Workspace {
 protected:
  Parts() {
    write("inner.yaml", R"(
params: {by: 2, seed: 7}
nodes:
  source: {stage: numbers, with: {values: [100]}}
  part: {stage: divide, in: {x: source}, with: {by: $by}}
  sum: {stage: total, in: {terms: part}, publish: top}
)");
  }

  [[nodiscard]] Json param(const std::string& node, const std::string& name) const {
    return std::ranges::find(last.graph, node, &Node::name)->params.at(name);
  }
};

const std::string kOuter = R"(
params: {by: 50, other: 5}
nodes:
  a: {experiment: inner.yaml, publish: true}
  b: {experiment: inner.yaml, with: {by: $other}}
  sum: {stage: total, in: {terms: [a/sum, b/part]}, publish: top}
)";

TEST_F(Parts, HaveTheirOwnNamesParametersAndFolders) {
  run(kOuter);
  EXPECT_EQ(read_file(path("out/a/total.txt")), "50");
  EXPECT_EQ(read_file(path("out/total.txt")), "70");
  EXPECT_EQ(param("b/part", "seed"), 7);
  EXPECT_EQ(run("include: inner.yaml").count(State::ran), 0);
}

TEST_F(Parts, TakeOverridesUnlessTheirNodeSetsTheParameter) {
  run(kOuter, {"by=10", "seed=3"});
  EXPECT_EQ(param("a/part", "by"), 10);
  EXPECT_EQ(param("b/part", "by"), 5);
  EXPECT_EQ(param("b/part", "seed"), 3);
  run(kOuter, {"b.by=4", "a/part.level=1"});
  EXPECT_EQ(param("b/part", "by"), 4);
  EXPECT_EQ(param("a/part", "level"), 1);
}

TEST_F(Parts, ThatAreNotPublishedRunOnlyWhatIsNeeded) {
  const auto names = [&](const std::vector<std::string>& targets) {
    return names_of(subgraph(plan(kOuter), targets));
  };
  EXPECT_THAT(names({}), testing::Not(testing::Contains("b/sum")));
  EXPECT_THAT(names({"b"}), ElementsAre("b/source", "b/part", "b/sum"));
}

TEST_F(Parts, AreCheckedLikeAnyNode) {
  EXPECT_THAT(refusal("nodes: {a: {experiment: test.yaml}}"), HasSubstr("include cycle"));
  EXPECT_THAT(refusal("nodes: {a: {experiment: inner.yaml, with: {bye: 1}}}"),
              HasSubstr("did you mean 'by'"));
  EXPECT_THAT(refusal("nodes: {a: {experiment: inner.yaml, grid: {by: [1]}}}"),
              HasSubstr("unknown field 'grid'"));
  EXPECT_THAT(refusal("nodes: {a: {experiment: inner.yaml, publish: {to: ../x}}}"),
              HasSubstr("must name a folder"));
}

}  // namespace
}  // namespace dgprobe::pipeline
