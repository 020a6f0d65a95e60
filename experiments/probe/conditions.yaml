# What `--set conditions=FILE` adds to files.yaml: each input gets its own condition.
params:
  conditions:
nodes:
  inputs: {stage: load_points, in: {model: model}, with: {files: $input, dataset: $dataset, columns: $columns}}
  x0: {stage: conditions, in: {model: model, points: inputs}}
