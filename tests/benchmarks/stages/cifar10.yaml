include: [recipes/paper.yaml, probe/samples.yaml]
params:
  lid_grid: [4, 300]
  kappa_grid: [4, 300]
  basin_grid: [4, 200]
  plateau_grid: [2, 300]
  power_steps: 5
  flow_steps: 4
  batch_size: 16
  sampling_steps: 4
nodes:
  model: {stage: untrained_unet, with: {config: ../../../data/architectures/cifar10.json}}
  pass_cost: {stage: pass_cost, in: {model: model, points: x0}}
  projected: {stage: tweedie, in: {model: model, points: x0}, with: {t: 4}}
  image_figure:
    stage: image_figure
    in: {points: x0, projected: projected, rows: [kappa, flipd, yeats, basins, plateau]}
    with: {kappa_grid: $kappa_grid, lid_grid: $lid_grid}
