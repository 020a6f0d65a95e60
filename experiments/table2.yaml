# Table 2: Luo and Hu's model, trained for 50 epochs on five shapes and probed on fresh clouds.
include: [recipes/paper.yaml]

params:
  epochs: 50
  train_clouds: 64  # of each class
  test_clouds: 4
  points: 128
  plateau_t: 2
  # κ is taken at noised points, like the PyTorch replay in docs/reproduction.md. The other
  # Jacobians follow `at`.
  kappa_at: noised

  # This schedule has T = 100, and the paper does not give its grids.
  lid_grid: [4, 10, 30, 60]
  kappa_grid: [2, 9, 17, 24, 32, 39, 47, 54, 62, 69, 77, 84, 92, 99]
  basin_grid: [60, 30, 10, $t_low]
  plateau_grid: [$plateau_t, 8, 30, 60, 99]

nodes:
  train_clouds: {stage: shapes, with: {clouds: $train_clouds, points: $points, stream: train}}
  model: {stage: train_luo_hu, in: {clouds: train_clouds}, with: {epochs: $epochs}}
  x0: {stage: shapes, with: {clouds: $test_clouds, points: $points, stream: test}}

  spectrum: {stage: spectrum, in: {model: model, points: x0}, grid: {t: $t_low}}
  kappa_spectrum:
    stage: spectrum
    in: {model: model, points: x0}
    grid: {t: $kappa_grid, at: $kappa_at}
  kappa: {stage: kappa, in: {spectrum: kappa_spectrum}, grid: {t: $kappa_grid}}

  # Each cloud is its own batch.
  batch:
  persistence:
    stage: persistence
    in: {model: model, points: x0}
    with: {t: $t_low, band: bottleneck, resamples: $resamples}

  chamfer: {stage: chamfer, in: {model: model, points: x0}}

  report:
    stage: report
    in:
      rows: [spectrum, rho, picard, alpha, flipd, stanczuk, yeats, local_pca, kappa_spectrum,
             kappa, kappa_max, cheeger, basins, lojasiewicz, plateau, persistence, chamfer]
    with: {print: nothing, page: false}
    publish: true

  table2:
    stage: table2
    in: {clouds: x0, rows: [rho, alpha, flipd, kappa_max, plateau, basins, chamfer]}
    with: {t: $t_low, plateau_t: $plateau_t, published: ../data/published.yaml}
    publish: top
