# With both `--reference` and `--set conditions=FILE`, the reference is measured under a condition too.
params:
  reference_conditions: $conditions
nodes:
  reference_inputs: {stage: load_points, in: {model: model}, with: {files: $reference, dataset: $dataset, columns: $columns}}
  references: {stage: conditions, in: {model: model, points: reference_inputs}, with: {conditions: $reference_conditions}}
