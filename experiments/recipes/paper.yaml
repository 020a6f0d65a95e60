# Algorithm 1 as the paper has it. The file that includes this supplies three nodes: `model`, its
# points `x0`, and for step 12 a `batch`, unless it takes the generated one below.
#
# The paper states the timesteps, the tolerance of step 3 and the length of the flows. The other
# counts are our choices; docs/reproduction.md lists them.
params:
  seed: 0
  t_low: 4
  at: clean
  guidance: 0
  lid_grid: [4, 30, 100, 300]
  kappa_grid: [2, 8, 30, 100, 300, 800]
  basin_grid: [200, 100, 30, 4]
  plateau_grid: [2, 8, 30, 100, 300]

  power_steps: 20
  picard_cap: 200
  probes: 16
  stanczuk_samples: 32
  stanczuk_factor: 2
  pca_samples: 24
  noise_samples: 16
  flow_starts: 8
  flow_steps: 60
  flow_step_size: 0.5
  basin_tolerance: 0.01
  basin_gap_ratio: 2
  batch_size: 32
  sampling_steps: 50
  resamples: 30

nodes:
  # Step 1, at t_low and wherever step 7 needs it
  spectrum:
    stage: spectrum
    in: {model: model, points: x0}
    with: {steps: $power_steps}
    grid: {t: [$t_low, $kappa_grid]}

  # Steps 2 to 4
  rho: {stage: rho, in: {model: model, spectrum: spectrum}, grid: {t: $t_low}}
  picard:
    stage: picard
    in: {model: model, points: x0, rho: rho}
    with: {max_iterations: $picard_cap}
    grid: {t: $t_low}
  alpha: {stage: alpha, in: {rho: rho, picard: picard}, grid: {t: $t_low}}

  # Step 5 at t_low, and step 6 on lid_grid
  flipd:
    stage: flipd
    in: {model: model, points: x0}
    with: {samples: $probes}
    grid: {t: [$t_low, $lid_grid]}
  stanczuk:
    stage: stanczuk
    in: {model: model, points: x0}
    with: {samples: $stanczuk_samples, factor: $stanczuk_factor}
    grid: {t: [$t_low, $lid_grid]}
  yeats:
    stage: yeats
    in: {model: model, points: x0}
    with: {samples: $noise_samples}
    grid: {t: [$t_low, $lid_grid]}
  local_pca:
    stage: local_pca
    in: {model: model, points: x0}
    with: {samples: $pca_samples}
    grid: {t: [$t_low, $lid_grid]}

  # Steps 7 and 8
  kappa: {stage: kappa, in: {spectrum: spectrum}, grid: {t: $kappa_grid}}
  kappa_max: {stage: kappa_max, in: {kappa: kappa}}
  cheeger: {stage: cheeger, in: {kappa_max: kappa_max}}

  # Steps 9 and 10
  basins:
    stage: basins
    in: {model: model, points: x0}
    with:
      starts: $flow_starts
      steps: $flow_steps
      step_size: $flow_step_size
      tolerance: $basin_tolerance
      gap_ratio: $basin_gap_ratio
    grid: {t: $basin_grid}
  lojasiewicz: {stage: lojasiewicz, in: {basins: basins}, grid: {t: $basin_grid}}

  # Step 11
  plateau:
    stage: plateau
    in: {model: model, points: x0}
    with: {samples: $noise_samples}
    grid: {t: $plateau_grid}

  # Step 12
  batch:
    stage: sample
    in: {model: model}
    with: {count: $batch_size, steps: $sampling_steps, together: true, stream: batch}
  persistence:
    stage: persistence
    in: {model: model, points: batch}
    with: {t: $t_low, band: bottleneck, resamples: $resamples}

  # Step 13
  report:
    stage: report
    in:
      points: x0
      rows: [spectrum, rho, picard, alpha, flipd, stanczuk, yeats, local_pca, kappa, kappa_max,
             cheeger, basins, lojasiewicz, plateau, persistence]
    with: {print: table}
    publish: top
