# Table 2 again, with the calibrated recipe, on a model that does learn the five shapes. This model
# is ours, and not the paper's.
include: [recipes/calibrated.yaml]

params:
  test_clouds: 4
  points: 128
  dense_points: 1024
  plateau_t: 2

  # T = 100, as in table2.yaml.
  lid_grid: [4, 10, 30, 60]
  kappa_grid: [2, 9, 17, 24, 32, 39, 47, 54, 62, 69, 77, 84, 92, 99]
  basin_grid: [60, 30, 10, $t_low]
  plateau_grid: [$plateau_t, 8, 30, 60, 99]

nodes:
  model: {stage: train_shapes}
  x0: {stage: shapes, with: {clouds: $test_clouds, points: $points, standardise: true, stream: test}}

  # Each cloud is its own batch.
  batch:
  persistence:
    stage: persistence
    in: {model: model, points: x0}
    with: {t: $t_low, resamples: $resamples}

  worst_step:
  chamfer: {stage: chamfer, in: {model: model, points: x0}}

  report:
  converged_report:
    stage: report
    in:
      rows: [lid, lid_count, lid_trace, flipd, yeats, local_pca, stanczuk, plateau, spectrum, rho,
             picard, alpha, kappa, kappa_max, cheeger, basins, lojasiewicz, persistence, chamfer]
    with: {print: nothing, page: false}
    publish: true

  table:
    stage: table2
    in: {clouds: x0, rows: [rho, alpha, flipd, kappa_max, plateau, basins, chamfer, lid, persistence]}
    with: {t: $t_low, plateau_t: $plateau_t, calibrated: true, name: synthetic_converged}
    publish: top

  # 128 points are too few to show every loop. These are enough.
  dense_clouds: {stage: shapes, with: {clouds: 1, points: $dense_points, standardise: true, stream: dense}}
  dense_persistence:
    stage: persistence
    in: {model: model, points: dense_clouds}
    with: {t: $t_low, resamples: $resamples, top: 1}
  converged_loops:
    stage: report
    in: {rows: dense_persistence}
    with: {print: nothing, page: false}
    publish: true
