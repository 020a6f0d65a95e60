# With a recipe, this is `dgprobe probe --model MODEL --input PATH...`.
include: [model.yaml]
params:
  input:
  dataset: ""
  columns: []
nodes:
  x0: {stage: load_points, in: {model: model}, with: {files: $input, dataset: $dataset, columns: $columns}}
