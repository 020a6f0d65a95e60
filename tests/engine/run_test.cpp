#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "pipeline/run/progress.hpp"
#include "tests/engine/workspace.hpp"

namespace dgprobe::pipeline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Runs : public Workspace {
 protected:
  [[nodiscard]] std::string total() const { return read_file(path("out/sum/total.txt")); }

  [[nodiscard]] std::vector<fs::path> stored(const char* kind) const {
    std::vector<fs::path> files;
    for (const auto& entry : fs::recursive_directory_iterator(options.store / kind)) {
      if (entry.is_regular_file()) files.push_back(entry);
    }
    return files;
  }
};

const std::string kChain = R"(
params: {values: [10, 20], divisors: [2, 5]}
nodes:
  source: {stage: numbers, with: {values: $values}}
  part: {stage: divide, in: {x: source}, grid: {by: $divisors}}
  sum: {stage: total, in: {terms: part}, publish: true}
)";

TEST_F(Runs, ARepeatRunsNothingAndNeedsNoWorker) {
  EXPECT_EQ(run(kChain).count(State::ran), 4);
  EXPECT_EQ(total(), "21");
  fs::remove_all(path("out"));
  options.worker = "absent";
  EXPECT_EQ(run(kChain).count(State::cached), 4);
  EXPECT_EQ(total(), "21");
}

TEST_F(Runs, ALongerGridRunsItsNewPointAndWhatGathersIt) {
  run(kChain);
  run(kChain, {"divisors=[5, 10, 2]"});
  EXPECT_THAT(nodes(State::ran), ElementsAre("part[by=10]", "sum"));
  EXPECT_EQ(total(), "24");
}

TEST_F(Runs, ALargerDataSetComputesOnlyItsNewItems) {
  run(kChain);
  EXPECT_EQ(run(kChain, {"values=[30, 20, 10, 30]"}).results[1].spent.forward, 1);
  EXPECT_EQ(total(), "63");
}

TEST_F(Runs, TheSameContentUpstreamIsCutOff) {
  run(kChain);
  run(kChain, {"values=[11, 21]"});
  EXPECT_THAT(nodes(State::cached), ElementsAre("sum"));
}

TEST_F(Runs, ChangedCodeRerunsItsStageAlone) {
  run(kChain);
  std::ranges::find(manifest.stages, "divide", &Declaration::name)->code = "edited";
  run(kChain);
  EXPECT_THAT(nodes(State::ran), ElementsAre("part[by=2]", "part[by=5]"));
}

TEST_F(Runs, NamesOrderCoresAndTheStoresPlaceAreNotInTheKey) {
  run(kChain);
  options.store = path("moved");
  options.cores = 1;
  fs::rename(path("store"), options.store);
  run(R"(nodes:
  z: {stage: total, in: {terms: [y]}}
  y: {grid: {by: [5, 2]}, with: {rate: 1.0}, stage: divide, in: {x: x}}
  x: {stage: numbers, with: {values: [10, 20]}})");
  EXPECT_THAT(nodes(State::ran), IsEmpty());
}

TEST_F(Runs, TheDeviceIsInTheKeyOfTheStagesThatUseIt) {
  run(kChain);
  options.device = "cuda";
  run(kChain);
  EXPECT_THAT(nodes(State::ran), testing::UnorderedElementsAre("part[by=2]", "part[by=5]"));
}

TEST_F(Runs, AFileCountsByItsContentAlone) {
  const std::string yaml = "params: {file: a}\nnodes: {size: {stage: length, with: {of: $file}}}";
  write("a", "one");
  run(yaml);
  write("b", "one");
  EXPECT_EQ(run(yaml, {"file=" + path("b").string()}).count(State::ran), 0);

  const auto time = fs::last_write_time(path("a"));
  write_file(path("a"), "two");
  fs::last_write_time(path("a"), time);
  EXPECT_EQ(run(yaml).count(State::ran), 1);
}

TEST_F(Runs, AFailureOrACrashCostsOneNodeAndStoresNothing) {
  run(kChain);
  const size_t objects = stored("objects").size();
  const size_t records = stored("records").size();
  for (int attempt = 0; attempt < 2; ++attempt) {
    run(kChain, {"divisors=[0, 13, 2]"});
    EXPECT_THAT(nodes(State::failed), ElementsAre("part[by=0]", "part[by=13]"));
    EXPECT_THAT(nodes(State::skipped), ElementsAre("sum"));
    EXPECT_THAT(last.results[1].error, HasSubstr("division by zero"));
    EXPECT_THAT(last.results[2].error, HasSubstr("the worker died"));
    EXPECT_EQ(stored("objects").size(), objects);
    EXPECT_EQ(stored("records").size(), records);
    EXPECT_THAT(stored("scratch"), IsEmpty());
  }
  run(kChain, {"divisors=[13, 4]"});
  EXPECT_THAT(nodes(State::ran), ElementsAre("part[by=4]"));
}

TEST_F(Runs, AnyDamagedFileOfTheStoreIsComputedAgain) {
  run(kChain);
  for (const char* kind : {"objects", "records"}) {
    for (const fs::path& file : stored(kind)) {
      const std::string whole = read_file(file);
      std::string flipped = whole;
      flipped[whole.size() / 2] ^= 1;
      for (const std::string& damaged : {flipped, whole.substr(0, whole.size() / 2)}) {
        write_file(file, damaged);
        fs::remove_all(path("out"));
        run(kChain);
        EXPECT_EQ(total(), "21");
        EXPECT_NE(read_file(file), damaged);
      }
    }
  }
}

TEST_F(Runs, ADryRunWritesNothing) {
  options.dry_run = true;
  run(kChain);
  EXPECT_THAT(nodes(State::would_run), ElementsAre("source"));
  EXPECT_FALSE(fs::exists(path("store")) || fs::exists(path("out")));

  options.dry_run = false;
  run(kChain);
  options.dry_run = true;
  run(kChain, {"divisors=[2, 3]"});
  EXPECT_THAT(nodes(State::would_run), ElementsAre("part[by=3]"));
  EXPECT_THAT(nodes(State::may_run), ElementsAre("sum"));
}

TEST_F(Runs, AWorkerOfAnotherBuildIsNotTrusted) {
  manifest.build = "older";
  EXPECT_THAT(refusal(kChain), HasSubstr("the worker was rebuilt"));
}

TEST_F(Runs, AFolderOfOtherFilesIsNotTakenForAStore) {
  write("store/thesis.tex", "");
  EXPECT_THAT(refusal(kChain), HasSubstr("not a dgprobe store"));
}

TEST_F(Runs, AfterAnyEditsTheResultIsThatOfAColdRun) {
  std::mt19937 random(2);
  const auto below = [&](size_t end) { return random() % end; };
  struct Step {
    size_t input;
    std::vector<size_t> divisors;
  };
  const auto random_step = [&](size_t index) {
    return Step{below(index + 1), {1 + below(3), 4 + below(2)}};
  };
  std::vector<Step> steps;
  while (steps.size() < 5) steps.push_back(random_step(steps.size()));
  std::vector<size_t> values{100, 200};

  for (int edit = 0; edit < 25; ++edit) {
    if (below(3) == 0) values[below(2)] = 100 + below(20);
    const size_t edited = below(steps.size());
    steps[edited] = random_step(edited);

    // Each step divides an earlier node's items over a grid, and adds up the results.
    std::string yaml =
        fmt::format("nodes:\n  n0: {{stage: numbers, with: {{values: {}}}}}\n", values);
    std::vector<std::vector<size_t>> truth{values};
    for (const Step& step : steps) {
      yaml += fmt::format(
          "  d{0}: {{stage: divide, in: {{x: n{1}}}, grid: {{by: {2}}}}}\n"
          "  n{0}: {{stage: total, in: {{terms: d{0}}}, publish: true}}\n",
          truth.size(), step.input, step.divisors);
      size_t sum = 0;
      for (const size_t value : truth[step.input])
        sum += (value / step.divisors[0]) + (value / step.divisors[1]);
      truth.push_back({sum});
    }
    run(yaml);
    for (size_t i = 1; i < truth.size(); ++i) {
      ASSERT_EQ(read_file(path(fmt::format("out/n{}/total.txt", i))), std::to_string(truth[i][0]))
          << yaml;
    }
  }
}

TEST(Workload, EstimatesTheTimeLeftFromTheSpeedSoFar) {
  Workload work{.running = {{.passes = 100, .fraction = 0, .seconds = 1, .threads = 1}},
                .waiting_passes = 400};
  EXPECT_EQ(work.seconds_left(2), std::nullopt);
  // 10 passes a second: 7.5 s for this task, and then 40 s of work on two cores.
  work.running[0] = {.passes = 100, .fraction = 0.25, .seconds = 2.5, .threads = 1};
  EXPECT_THAT(work.seconds_left(2), testing::Optional(testing::DoubleEq(27.5)));
  EXPECT_DOUBLE_EQ(work.fraction_done(), 0.05);
}

}  // namespace
}  // namespace dgprobe::pipeline
