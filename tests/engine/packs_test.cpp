#include <fmt/ranges.h>

#include <numeric>
#include <random>

#include "pipeline/store/gc.hpp"
#include "pipeline/store/held_arrays.hpp"
#include "tests/engine/workspace.hpp"

namespace dgprobe::pipeline {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<int> from_to(int first, int last) {
  return {std::from_range, std::views::iota(first, last + 1)};
}

class DataSets : public Workspace {
 protected:
  /// Halves each value and adds them up, and checks the sum.
  void halve(const std::vector<int>& values, const std::string& more = "") {
    run(fmt::format(R"(
nodes:
  x: {{stage: numbers, with: {{values: {}}}}}
  y: {{stage: divide, in: {{x: x}}, with: {{by: 2}}{}}}
  sum: {{stage: total, in: {{terms: y}}, publish: top}})",
                    values, more));
    const int sum = std::transform_reduce(values.begin(), values.end(), 0, std::plus(),
                                          [](int value) { return value / 2; });
    EXPECT_EQ(read_file(path("out/total.txt")), std::to_string(sum));
  }

  [[nodiscard]] int64_t computed() const { return last.results[1].spent.tasks; }
  [[nodiscard]] Store store() const { return Store(options.store); }
};

TEST_F(DataSets, ManyItemsTakeFewFilesAndARepeatRunsNothing) {
  halve(from_to(1, 3000));
  EXPECT_EQ(computed(), 3000);
  EXPECT_LT(store().list("objects").size() + store().list("records").size(), 25);
  halve(from_to(1, 3000));
  EXPECT_THAT(nodes(State::ran), IsEmpty());
  EXPECT_EQ(last.results[1].output.usage.forward, 3000);
}

TEST_F(DataSets, AnItemIsComputedOnceHoweverTheSetsAreCut) {
  std::mt19937 random(1);
  std::vector<int> all = from_to(1, 400);
  std::set<int> known;
  for (const int size : {3, 100, 20, 33, 300, 1, 400}) {
    std::ranges::shuffle(all, random);
    const std::vector values(all.begin(), all.begin() + size);
    const auto before = std::ssize(known);
    known.insert_range(values);
    halve(values);
    EXPECT_EQ(computed(), std::ssize(known) - before) << size;
  }
}

TEST_F(DataSets, ADamagedPackCostsOnlyItsOwnItems) {
  halve(from_to(1, 3000));
  write_file(store().item_path(last.results[1].output.items.front()), "damaged");
  halve(from_to(1, 3000));
  EXPECT_THAT(computed(), testing::AllOf(testing::Gt(0), testing::Le(1024)));
}

TEST_F(DataSets, PublishingGivesTheSameFilesWithoutComputingAgain) {
  halve(from_to(1, 50));
  halve(from_to(1, 50), ", publish: true");
  EXPECT_EQ(computed(), 0);
  const std::string unpacked = read_file(path("out/y/n49.h5"));
  fs::remove_all(options.store);
  fs::remove_all(options.out);
  halve(from_to(1, 50), ", publish: true");
  EXPECT_EQ(read_file(path("out/y/n49.h5")), unpacked);
}

TEST_F(DataSets, GcKeepsTheBatchesOfTheLatestRun) {
  halve(from_to(1, 100));
  halve(from_to(201, 300));
  EXPECT_GT(collect_garbage(store(), manifest, {.older_than = 0, .max_size = {}}).results, 0);
  halve(from_to(201, 300));
  EXPECT_THAT(nodes(State::ran), IsEmpty());
  halve(from_to(1, 100));
  EXPECT_EQ(computed(), 100);
}

TEST_F(DataSets, AFailureInABatchLeavesTheOthersStored) {
  const auto divide_by = [&](const std::vector<int>& values) {
    run(
        fmt::format("nodes:\n  x: {{stage: numbers, with: {{values: {}}}}}\n"
                    "  y: {{stage: reciprocal, in: {{x: x}}}}",
                    values));
  };
  divide_by(from_to(0, 60));
  EXPECT_EQ(last.results[1].error, "n0: division by zero");
  divide_by(from_to(1, 60));
  EXPECT_THAT(nodes(State::cached), ElementsAre("y"));
}

TEST_F(DataSets, ADryRunCountsOnlyWhatIsNotCached) {
  halve(from_to(1, 100));
  options.dry_run = true;
  halve(from_to(1, 100));
  EXPECT_EQ(last.outlook.seconds, 0);
  run("nodes: {x: {stage: numbers, with: {values: [1]}}}");
  EXPECT_GT(last.outlook.seconds, 0);
}

TEST(HeldArrays, ComeBackAsTheyWentInAndRefuseToBeCutShort) {
  const std::vector<std::string> texts{"", "a", "", "σ\n"};
  const std::vector<float> numbers{1, 2.5, -3, 4, 5, 6};
  std::string bytes;
  append_array<std::string>(bytes, "a/texts", texts, std::array<int64_t, 1>{4});
  append_array<double>(bytes, "none", {}, std::array<int64_t, 2>{0, 3});
  const size_t two = bytes.size();
  append_array<float>(bytes, "numbers", numbers, std::array<int64_t, 2>{2, 3});

  const std::vector<HeldArray> arrays = arrays_in(bytes);
  ASSERT_EQ(arrays.size(), 3);
  EXPECT_EQ(arrays[0].path, "a/texts");
  EXPECT_EQ(arrays[0].values<std::string>(), texts);
  EXPECT_THAT(arrays[1].shape(), ElementsAre(0, 3));
  EXPECT_THAT(arrays[2].values<double>(), ElementsAre(1, 2.5, -3, 4, 5, 6));
  EXPECT_THROW(std::ignore = arrays[0].values<double>(), std::runtime_error);
  for (size_t size = two + 1; size < bytes.size(); ++size)
    EXPECT_THROW(arrays_in(bytes.substr(0, size)), std::runtime_error) << size;
}

}  // namespace
}  // namespace dgprobe::pipeline
