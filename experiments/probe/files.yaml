# With a recipe, this is `dgprobe probe --model MODEL --input PATH...`.
params:
  model:
  input:
nodes:
  model: {stage: load_model, with: {source: $model}}
  x0: {stage: load_points, in: {model: model}, with: {files: $input}}
