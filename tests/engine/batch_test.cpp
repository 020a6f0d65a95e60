#include "tests/engine/workspace.hpp"

namespace dgprobe::pipeline {
namespace {

class Batches : public Workspace {
 protected:
  /// The size of the batch that each value was computed in.
  std::string sizes(const std::string& values) {
    run(R"(
nodes:
  x: {stage: numbers, with: {values: )" +
        values + R"(}}
  y: {stage: reciprocal, in: {x: x}}
  sum: {stage: total, in: {terms: y}, publish: top})");
    return last.results[1].output.text;
  }
};

TEST_F(Batches, ItemsRunTogetherAndKeepTheirOwnKeys) {
  EXPECT_EQ(sizes("[1, 2, 3, 4, 5, 6, 10, 12, 15, 20]"), "4444444422");
  EXPECT_EQ(read_file(path("out/total.txt")), "165");
  EXPECT_EQ(last.results[1].spent.forward, 3);
  // Two new values leave one for each core.
  EXPECT_EQ(sizes("[30, 20, 1, 60]"), "1241");
  EXPECT_EQ(last.results[1].spent.tasks, 2);
}

TEST_F(Batches, AnItemThatFailsDoesNotCostTheOthers) {
  options.cores = 1;
  sizes("[1, 0, 3]");
  EXPECT_EQ(last.results[1].error, "n1: division by zero");
  sizes("[1, 3]");
  EXPECT_THAT(nodes(State::cached), testing::ElementsAre("y"));
}

}  // namespace
}  // namespace dgprobe::pipeline
