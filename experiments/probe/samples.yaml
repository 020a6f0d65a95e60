# With a recipe, this is `dgprobe probe --model MODEL` without `--input`.
params:
  model:
  samples: 1
nodes:
  model: {stage: load_model, with: {source: $model}}
  x0: {stage: sample, in: {model: model}, with: {count: $samples, steps: $sampling_steps}}
