# How much the choice of timesteps decides the paper's estimates.
include: [probe/samples.yaml]

params:
  model: google/ddpm-cifar10-32
  sampling_steps: 50
  timesteps: [1, 2, 4, 8, 15, 30, 60, 100, 300, 800]

nodes:
  flipd: {stage: flipd, in: &site {model: model, points: x0}, grid: &grid {t: $timesteps}}
  yeats: {stage: yeats, in: *site, grid: *grid}
  plateau: {stage: plateau, in: *site, grid: *grid}
  spectrum: {stage: spectrum, in: *site, grid: *grid}
  rho: {stage: rho, in: {model: model, spectrum: spectrum}, grid: *grid}
  kappa: {stage: kappa, in: {spectrum: spectrum}, grid: *grid}
  ablation:
    stage: ablation
    in: {rows: [flipd, yeats, plateau, spectrum, rho, kappa]}
    with:
      axis: t
      quantities: [lid_flipd, lid_yeats, plateau, sigma_max, rho, kappa]
      name: ablation_timesteps
      title: The paper's estimates on a finer grid of timesteps.
      model: $model
    publish: {to: ablations}
