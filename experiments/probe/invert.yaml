# `dgprobe invert --model MODEL --input PATH...`.
include: [files.yaml]
params:
  seed: 0
  guidance: 0
  steps: 50
  tolerance: 5e-5
  step_passes: 400
  solver: auto
  rho: false
nodes:
  invert:
    stage: invert
    in: {model: model, points: x0}
    with: {steps: $steps, tolerance: $tolerance, step_passes: $step_passes, solver: $solver, rho: $rho}
  latents: {stage: latents, in: {inversions: invert}, publish: top}
  report: {stage: report, in: {points: x0, rows: [invert]}, publish: top}
