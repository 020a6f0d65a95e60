# What store/ holds. The store stays as it is: every later release must open it.
nodes:
  clouds: {stage: shapes, with: {classes: [torus], clouds: 1, points: 4}}
  greeting:
    stage: command
    in: {clouds: clouds}
    with: {run: 'echo hello $(ls $DG_IN/clouds) > $DG_OUT/greeting.txt'}
    publish: top
