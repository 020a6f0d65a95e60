# Each loop takes a step or two, which is enough for its speed and its memory.
include: [recipes/paper.yaml, probe/samples.yaml]
params:
  lid_grid: [4]
  kappa_grid: [4]
  basin_grid: [4]
  plateau_grid: [2]
  power_steps: 1
  picard_cap: 2
  probes: 4
  stanczuk_samples: 4
  noise_samples: 4
  flow_starts: 2
  flow_steps: 1
  batch_size: 4
  sampling_steps: 1
nodes:
  model: {stage: untrained_unet, with: {config: ../../../data/architectures/celebahq.json}}
