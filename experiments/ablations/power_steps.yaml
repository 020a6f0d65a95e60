# Shifted power iteration does not reach σ_min, so the paper's κ follows the number of steps.
include: [probe/samples.yaml]

params:
  model: google/ddpm-cifar10-32
  sampling_steps: 50
  step_counts: [5, 10, 20, 40, 80, 160]

nodes:
  spectrum: {stage: spectrum, in: {model: model, points: x0}, with: {t: 4}, grid: &grid {steps: $step_counts}}
  kappa: {stage: kappa, in: {spectrum: spectrum}, grid: *grid}
  ablation:
    stage: ablation
    in: {rows: [spectrum, kappa]}
    with:
      axis: steps
      quantities: [sigma_max, sigma_min, kappa]
      name: ablation_power_steps
      title: The extreme singular values against the steps of power iteration, at t = 4.
      model: $model
    publish: {to: ablations}
