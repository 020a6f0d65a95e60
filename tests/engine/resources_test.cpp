#include "pipeline/run/resources.hpp"

#include <fmt/format.h>

#include <random>

#include "pipeline/core/memory.hpp"
#include "tests/engine/workspace.hpp"

namespace dgprobe::pipeline {
namespace {

using Resources = Workspace;

const std::string kSource = "nodes:\n  source: {stage: numbers, with: {values: [1, 2, 3, 4]}}\n";

TEST_F(Resources, TheLimitIsTheTightestOfTheMachineAndItsGroups) {
  write("proc/meminfo", "MemTotal:       8000 kB\n");
  EXPECT_EQ(memory_limit(folder.path()), 8000 * 1024);
  write("proc/self/cgroup", "0::/jobs/mine\n");
  write("sys/fs/cgroup/jobs/mine/memory.max", "max\n");
  write("sys/fs/cgroup/jobs/memory.max", "5000\n");
  EXPECT_EQ(memory_limit(folder.path()), 5000);
  write("proc/self/cgroup", "5:cpu:/memory\n4:memory:/docker/1\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
  EXPECT_EQ(memory_limit(folder.path()), 7000);
}

TEST_F(Resources, AGrantFitsTheBudgetAndLeavesNoCoreIdleForLackOfMemory) {
  const Graph graph = plan(kSource);
  std::mt19937 random(1);
  const auto up_to = [&](int64_t most) { return 1 + static_cast<int64_t>(random() % most); };
  for (int trial = 0; trial < 1000; ++trial) {
    const Needs needs{.threads = up_to(3),
                      .most_threads = 64,
                      .memory = up_to(500),
                      .memory_per_item = up_to(200),
                      .batch = up_to(16)};
    options.cores = static_cast<int>(up_to(16));
    options.memory = needs.memory + needs.memory_per_item + up_to(5000);
    std::vector<Forecast> granted{{.tasks = 1000, .work = 1, .needs = needs}};
    grant_resources(graph, granted, options);
    const Forecast& task = granted[0];
    EXPECT_LE(task.memory, options.memory);
    EXPECT_LE(task.threads, options.cores);
    EXPECT_GT(options.memory / task.memory * 2 * task.threads, options.cores);
    EXPECT_TRUE(task.batch == needs.batch ||
                (task.memory + needs.memory_per_item) * (options.cores / task.threads) >
                    options.memory);
  }
}

TEST_F(Resources, NoMoreTasksRunThanFit) {
  const std::string yaml = kSource + "  who: {stage: worker_id, in: {x: source}, publish: true}";
  const auto workers = [&] {
    fs::remove_all(options.store);
    run(yaml);
    std::set<std::string> ids;
    for (int i = 0; i < 4; ++i) ids.insert(read_file(path(fmt::format("out/who/n{}/id", i))));
    return ids.size();
  };
  EXPECT_EQ(workers(), 2);
  options.memory = (2 * Needs().memory) - 1;
  EXPECT_EQ(workers(), 1);
  options.memory = Needs().memory - 1;
  EXPECT_THAT(refusal(yaml), testing::HasSubstr("needs about 256 MiB"));
}

TEST_F(Resources, ARepeatReportsTheCostsOfTheFirstRun) {
  const std::string yaml = kSource + "  part: {stage: divide, in: {x: source}, grid: {by: [1, 2]}}";
  run(yaml);
  const std::string costs = read_file(path("out/costs.csv"));
  EXPECT_THAT(costs, testing::ContainsRegex("\npart,divide,8,[0-9.]+,[0-9.]+,8,0,0,0.0,[1-9]"));
  fs::remove_all(options.out);
  run(yaml);
  EXPECT_EQ(read_file(path("out/costs.csv")), costs);
}

}  // namespace
}  // namespace dgprobe::pipeline
