# `dgprobe invert --model MODEL --input PATH...`.
include: [files.yaml]
params:
  seed: 0
  guidance: 0
  steps: 50
  tolerance: 0  # a typical latent
  step_passes: 400
  solver: auto
  rho: false
nodes:
  invert:
    stage: invert
    in: {model: model, points: x0}
    with: {steps: $steps, tolerance: $tolerance, step_passes: $step_passes, solver: $solver, rho: $rho}
  check: {stage: latent_check, in: {model: model, points: x0, inversions: invert}}
  latents: {stage: latents, in: {inversions: invert, checks: check}, publish: top}
  report: {stage: report, in: {points: x0, rows: [invert, check]}, publish: top}
