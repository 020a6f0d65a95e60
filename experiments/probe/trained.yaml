# The same nodes as train.yaml has, from a folder that `dgprobe train` wrote.
params:
  model:
  check:
  input:
  dataset: ""
  columns: []
nodes:
  model: {stage: load_model, with: {source: $model}}
  check: {stage: load_model, with: {source: $check}}
  data: {stage: load_data, in: {model: model}, with: {files: $input, dataset: $dataset, columns: $columns}}
