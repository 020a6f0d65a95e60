#include <fmt/ranges.h>

#include <random>

#include "pipeline/core/text.hpp"
#include "pipeline/run/reasons.hpp"
#include "pipeline/store/gc.hpp"
#include "tests/engine/workspace.hpp"

namespace dgprobe::pipeline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Commands : public Workspace {
 protected:
  [[nodiscard]] std::string out(const std::string& name) const {
    return read_file(path("out") / name);
  }

  std::vector<std::string> reasons(const std::string& yaml, const std::string& node,
                                   const std::vector<std::string>& assignments = {}) {
    RunOptions dry = options;
    dry.dry_run = true;
    Session session(dry, manifest);
    const auto nodes = explained_nodes(run_graph(plan(yaml, assignments), session), session, "");
    return std::ranges::find(nodes, node, &NodeRecord::name)->why;
  }
};

const std::string kFan = R"(
params: {ks: [1, 2], word: a}
nodes:
  source: {stage: command, with: {run: head -c1 data > $DG_OUT/first, files: data}}
  part:
    stage: command
    in: {x: source}
    with: {run: 'echo "$DG_k$DG_word" | cat $DG_IN/x/first - > $DG_OUT/line'}
    grid: {k: $ks}
  all: {stage: command, in: {parts: part}, with: {run: 'cd $DG_IN/parts; grep . */line > $DG_OUT/all'}, publish: top}
)";

TEST_F(Commands, SeeTheirInputsGridValuesAndParameters) {
  write("data", "xyz");
  run(kFan);
  EXPECT_EQ(out("all"), "k=1/line:x1a\nk=2/line:x2a\n");
  run(kFan, {"word=\" $(touch pasted); `x` '\""});
  EXPECT_THAT(out("all"), HasSubstr("x1 $(touch pasted); `x` '"));
  EXPECT_FALSE(fs::exists(path("pasted")));
}

TEST_F(Commands, RerunOnlyForNewContent) {
  write("data", "xyz");
  run(kFan);
  write("data", "xyz");
  EXPECT_EQ(run(kFan).count(State::ran), 0);
  write("data", "xYZ");
  run(kFan);
  EXPECT_THAT(nodes(State::ran), ElementsAre("source"));
  const std::string renamed =
      replaced(kFan, {{"source", "origin"}, {"part:", "piece:"}, {": part}", ": piece}"}});
  EXPECT_EQ(run(renamed, {"ks=[2, 1]"}).count(State::ran), 0);
}

TEST_F(Commands, FollowEveryFileOfAFolderByItsPathAndTheParametersThatTheirScriptsName) {
  write("data/cat/1", "1");
  write("data/.hidden", "1");
  write("list.sh", "echo $DG_word $DG_stray $DG_sizes $(find data -type f | sort) > $DG_OUT/a");
  const std::string yaml =
      "params: {word: a, other: 1}\nnodes: {n: {stage: command, publish: top, with: {run: sh "
      "list.sh, sizes: [1, x], files: [data, list.sh]}}}";
  setenv("DG_stray", "leaked", 1);
  run(yaml);
  EXPECT_EQ(out("a"), "a [1,\"x\"] data/.hidden data/cat/1\n");
  write("data/__pycache__/x", "");
  EXPECT_EQ(run(yaml, {"other=2"}).count(State::ran), 0);
  EXPECT_EQ(run(yaml, {"word=b"}).count(State::ran), 1);
  fs::rename(path("data/cat"), path("data/dog"));
  EXPECT_EQ(run(yaml).count(State::ran), 1);
  write("data/.hidden", "2");
  EXPECT_EQ(run(yaml).count(State::ran), 1);
  EXPECT_THAT(refusal(yaml, {"n.size=2"}), HasSubstr("did you mean 'sizes'"));
}

TEST_F(Commands, MayNotReadAVariableThatTheyWouldNotGet) {
  const auto yaml = [](const std::string& line) {
    return "params: {lr: 3}\nnodes: {n: {stage: command, with: {run: '" + line + "'}}}";
  };
  EXPECT_THAT(refusal(yaml("echo $DG_LR")), HasSubstr("'DG_LR'; did you mean 'DG_lr'?"));
  EXPECT_THAT(refusal(yaml("echo ${DG_lrr}")), HasSubstr("'DG_lrr'; did you mean 'DG_lr'?"));
  EXPECT_EQ(run(yaml("DG_own=1; echo $DG_own ${DG_lr}_ ${DG_other:-2}")).count(State::ran), 1);
}

TEST_F(Commands, ThatLeaveWorkInTheBackgroundFail) {
  options.cores = 1;
  run(R"(nodes:
  a: {stage: command, with: {run: '(echo a; sleep 100; echo b) > $DG_OUT/f &'}}
  b: {stage: command, with: {run: 'sleep 0.1 & wait'}})");
  EXPECT_THAT(last.results[0].error, HasSubstr("left a process running"));
  EXPECT_THAT(nodes(State::ran), ElementsAre("b"));
}

TEST_F(Commands, GcKeepsTheLastGoodRunAndTrustsNoDamagedRecord) {
  const std::string yaml =
      "params: {status: 0}\nnodes: {a: {stage: command, with: {run: exit $DG_status}}}";
  run(yaml);
  run(yaml, {"status=1"});
  const Store store(options.store);
  collect_garbage(store, manifest, {});
  EXPECT_EQ(run(yaml).count(State::cached), 1);
  fs::resize_file(all_runs(store).front().path, 50);
  EXPECT_THROW(collect_garbage(store, manifest, {}), std::runtime_error);
}

TEST_F(Commands, PairWithAndGatherOtherStages) {
  run(R"(nodes:
  source: {stage: numbers, with: {values: [10]}}
  part: {stage: divide, in: {x: source}, grid: {by: [2, 5], level: [0]}}
  one: {stage: command, in: {a: part}, grid: {by: [5]}, with: {run: 'cd $DG_IN; find . -type f > $DG_OUT/ls'}, publish: true}
  both: {stage: command, in: {a: [source, one]}, with: {run: 'cd $DG_IN; find . -type f | sort > $DG_OUT/ls'}, publish: top})");
  EXPECT_EQ(out("one/by=5/ls"), "./a/level=0/n0.h5\n");
  EXPECT_EQ(out("ls"), "./a/0/n0.h5\n./a/1,by=5/ls\n");
}

TEST_F(Commands, CannotChangeTheStoreThroughTheirInputsOrLinks) {
  write("mine", "1");
  const std::string yaml = R"(nodes:
  a: {stage: command, with: {run: 'mkdir $DG_OUT/d; ln -s $PWD/mine $DG_OUT/d/soft; ln mine $DG_OUT/hard'}, publish: true}
  b: {stage: command, in: {a: a}, with: {run: 'echo junk > $DG_IN/a/hard; rm $DG_IN/a/d/soft'}})";
  run(yaml);
  // The line names `mine`, so the linked file is changed under another name.
  fs::rename(path("mine"), path("linked"));
  write_file(path("linked"), "2");
  write("mine", "1");
  fs::remove_all(path("out"));
  EXPECT_EQ(run(yaml).count(State::cached), 2);
  EXPECT_EQ(out("a/hard") + out("a/d/soft"), "11");
}

TEST_F(Commands, AFailureKeepsItsLogAndNoneOfItsFiles) {
  run(R"(nodes:
  bad: {stage: command, with: {run: 'echo half > $DG_OUT/f; echo oh no >&2; false; echo more'}, publish: true}
  after: {stage: command, in: {x: bad}, with: {run: 'true'}}
  good: {stage: command, with: {run: 'true'}})");
  EXPECT_THAT(nodes(State::ran), ElementsAre("good"));
  EXPECT_THAT(nodes(State::skipped), ElementsAre("after"));
  EXPECT_EQ(read_file(last.results[0].log),
            "oh no\ndgprobe: bad failed: the command exited with status 1\n");
  EXPECT_FALSE(fs::exists(path("out/bad")));
}

TEST_F(Commands, AnInputDamagedDuringTheRunIsComputedAgain) {
  run(R"(nodes:
  a: {stage: command, with: {run: 'echo right > $DG_OUT/f'}, publish: true}
  b: {stage: command, in: {a: a}, with: {run: 'true'}}
  harm: {stage: command, in: {b: b}, with: {run: 'for f in store/objects/*/*; do echo wrong > $f; done'}}
  c: {stage: command, in: {a: a, harm: harm}, with: {run: 'cp $DG_IN/a/f $DG_OUT'}, publish: true})");
  EXPECT_EQ(last.count(State::ran), 4);
  EXPECT_EQ(out("a/f") + out("c/f"), "right\nright\n");
}

TEST_F(Commands, AreExplainedFieldByField) {
  write("data", "xyz");
  EXPECT_THAT(reasons(kFan, "source"), ElementsAre("it is new"));
  run(kFan);
  EXPECT_THAT(reasons(kFan, "part[k=7]", {"ks=[1, 7]"}), ElementsAre("k: 2 → 7"));
  EXPECT_THAT(reasons(kFan, "all", {"word=b"}), ElementsAre("input parts may change"));
  write("data", "abc");
  EXPECT_THAT(reasons(kFan, "source"), ElementsAre("files: data changed"));
  run(kFan, {"word=b"});
  EXPECT_THAT(reasons(kFan, "part[k=1]", {"word=b"}),
              ElementsAre("word: a → b", "input x changed"));
  std::ranges::find(manifest.stages, "command", &Declaration::name)->code = "edited";
  EXPECT_THAT(reasons(kFan, "source"), ElementsAre("code of command changed"));
}

TEST_F(Commands, GcKeepsTheLatestRunOfEachExperimentAndWhatIsNotItsOwn) {
  write("data", "xyz");
  for (const char* word : {"a", "b", "c"}) run(kFan, {fmt::format("word={}", word)});
  options.experiment = path("other.yaml");
  run(kFan, {"word=d"});
  const std::string name = std::string(30, 'a');
  const std::vector<std::string> foreign{"notes.txt",
                                         "objects/aa/notes",
                                         "objects/aa/" + name + ".txt",
                                         "objects/mine/" + name,
                                         "scratch/mine/x",
                                         "runs/x"};
  for (const std::string& file : foreign) write("store/" + file, "mine");
  write("elsewhere/" + name, "mine");
  fs::create_directory_symlink(path("elsewhere"), path("store/logs/aa"));

  const Store store(options.store);
  EXPECT_THAT(collect_garbage(store, manifest, {.older_than = 3600, .max_size = {}}).files,
              IsEmpty());
  const GcSummary planned =
      collect_garbage(store, manifest, {.older_than = 0, .max_size = {}, .dry_run = true});
  EXPECT_EQ(planned.results, 6);
  // The least recently used go first.
  const int64_t size = planned.kept_bytes + planned.freed_bytes;
  EXPECT_EQ(collect_garbage(store, manifest, {.older_than = {}, .max_size = size - 1}).results, 1);
  EXPECT_THAT(reasons(kFan, "all", {"word=b"}),
              testing::Not(testing::Contains(HasSubstr("may change"))));
  EXPECT_EQ(collect_garbage(store, manifest, {.older_than = {}, .max_size = 0}).results, 5);

  for (const char* word : {"c", "d"})
    EXPECT_EQ(run(kFan, {fmt::format("word={}", word)}).count(State::ran), 0);
  EXPECT_EQ(run(kFan, {"word=b"}).count(State::ran), 3);
  for (const std::string& file : foreign) EXPECT_EQ(read_file(path("store/" + file)), "mine");
  EXPECT_TRUE(fs::exists(path("elsewhere/" + name)));
}

TEST_F(Commands, PlainGcDeletesOnlyTheResultsOfOtherCode) {
  write("data", "xyz");
  run(kFan, {"word=a"});
  const Store store(options.store);
  std::ranges::find(manifest.stages, "command", &Declaration::name)->code = "edited";
  const size_t nodes = run(kFan, {"word=b"}).graph.size();
  run(kFan, {"word=c"});
  EXPECT_EQ(collect_garbage(store, manifest, {}).results, nodes);
  EXPECT_EQ(all_runs(store).size(), 2);
  EXPECT_EQ(run(kFan, {"word=b"}).count(State::ran), 0);
}

TEST_F(Commands, AfterAnyEditsToARandomGraphTheResultIsThatOfAColdRun) {
  std::mt19937 random(3);
  const auto below = [&](size_t end) { return random() % end; };
  constexpr size_t kNodes = 6;
  // A node hashes all that it sees to one digit, so that many changes are cut off.
  const auto random_node = [&](size_t index) {
    std::string inputs;
    for (size_t earlier = 0; earlier < index; ++earlier) {
      if (below(2) == 0) inputs += fmt::format("i{}: @{}, ", earlier, earlier);
    }
    const std::string file = fmt::format("f{}", below(2));
    return fmt::format(
        "{{stage: command, in: {{{0}}}, grid: {{a{1}: [{2}, 7]}}, publish: {{to: p{1}}}, with: "
        "{{files: {3}, run: "
        "'(cat {3}; echo $DG_a{1}; cd $DG_IN; grep -r . . | sort) | md5sum | cut -c1 > "
        "$DG_OUT/v'}}}}",
        inputs, index, below(3), file);
  };
  std::vector<std::string> graph;
  while (graph.size() < kNodes) graph.push_back(random_node(graph.size()));
  write("f0", "0");
  write("f1", "1");

  size_t cached = 0;
  for (int edit = 0; edit < 20; ++edit) {
    const size_t edited = below(kNodes);
    if (below(2) == 0) graph[edited] = random_node(edited);
    if (below(3) == 0) write(fmt::format("f{}", below(2)), std::to_string(below(3)));
    if (below(5) == 0 && edit > 0) collect_garbage(Store(options.store), manifest, {});
    std::vector<std::string> lines;
    lines.reserve(kNodes);
    for (size_t i = 0; i < kNodes; ++i) lines.push_back(fmt::format("  @{}: {}\n", i, graph[i]));
    std::ranges::shuffle(lines, random);
    const std::string prefix = fmt::format("n{}_", below(2));
    const std::string yaml =
        replaced(fmt::format("nodes:\n{}", fmt::join(lines, "")), {{"@", prefix}});

    const RunReport incremental = run(yaml);
    cached += incremental.count(State::cached);
    const fs::path store = std::exchange(options.store, path(fmt::format("cold{}", edit)));
    const RunReport cold = run(yaml);
    options.store = store;
    ASSERT_EQ(cold.count(State::ran), 2 * kNodes) << yaml;
    for (size_t i = 0; i < cold.graph.size(); ++i)
      ASSERT_EQ(incremental.results[i].output.files, cold.results[i].output.files) << yaml;
  }
  EXPECT_GT(cached, 100);
}

}  // namespace
}  // namespace dgprobe::pipeline
