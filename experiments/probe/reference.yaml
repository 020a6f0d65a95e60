# What `--reference PATH...` adds: each point's curves are scored against those of a group.
params:
  reference:
  dataset: ""
  columns: []
nodes:
  references: {stage: load_points, in: {model: model}, with: {files: $reference, dataset: $dataset, columns: $columns}}
  reference_curves: {stage: curve, in: {model: model, points: references}, with: {levels: $curve_levels, max_samples: $curve_samples}}
  unusual: {stage: unusual, in: {curves: curve, reference: reference_curves, points: references}}
