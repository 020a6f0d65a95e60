#include "pipeline/stage/source_tree.hpp"

#include "tests/engine/workspace.hpp"

namespace dgprobe::pipeline {
namespace {

using Sources = Workspace;
using testing::ElementsAre;

TEST_F(Sources, AStageReachesItsHeadersAndTheirDefinitions) {
  write("s/stage.cpp", "#include <vector>\n#include \"s/solver.hpp\"\n");
  write("s/solver.hpp", "");
  write("s/solver.cpp", "#include \"s/solver.hpp\"\n#  include \"s/kernel.hpp\"\n");
  write("s/kernel.hpp", "");
  write("s/stray.cpp", "");

  SourceTree tree(folder.path());
  const auto files = tree.reachable_from("s/stage.cpp");
  EXPECT_THAT(files, ElementsAre("s/kernel.hpp", "s/solver.cpp", "s/solver.hpp", "s/stage.cpp"));
  EXPECT_THAT(tree.unreached("s"), ElementsAre("s/stray.cpp"));

  write("s/kernel.hpp", "// edited");
  EXPECT_NE(SourceTree(folder.path()).digest(files), tree.digest(files));
}

}  // namespace
}  // namespace dgprobe::pipeline
