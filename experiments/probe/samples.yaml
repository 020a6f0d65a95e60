# With a recipe, this is `dgprobe probe --model MODEL` without `--input`.
include: [model.yaml]
params:
  samples: 1
nodes:
  x0: {stage: sample, in: {model: model}, with: {count: $samples, steps: $sampling_steps}}
