# The two networks that are trained on `--input` when there is no `--model`.
params:
  input:
  dataset: ""
  columns: []
  seed: 0
  steps: 0  # by the number of rows
nodes:
  data: {stage: load_data, with: {files: $input, dataset: $dataset, columns: $columns}}
  model: {stage: train_rows, in: {data: data}, with: {steps: $steps}}
  check: {stage: train_rows, in: {data: data}, with: {steps: $steps, share: 0.5, stream: check}}
