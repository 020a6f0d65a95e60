# What `dgprobe probe` and `dgprobe invert` make of `--model`.
params:
  model:
  class: -1
  null_class: -1
nodes:
  model: {stage: load_model, with: {source: $model, class: $class, null_class: $null_class}}
