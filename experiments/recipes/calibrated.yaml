# The stages of Algorithm 1 with options that make their answers right, and the headline `lid`.
# Iterations stop on a tolerance and sampling on a target standard error, and both have a budget.
# The file that includes this supplies `model` and its points `x0`, as for paper.yaml.
params:
  seed: 0
  t_low: 4
  at: noised
  guidance: 0
  lid_grid: [4, 30, 100, 300]
  kappa_grid: [2, 8, 30, 100, 300, 800]
  basin_grid: [200, 100, 30, 4]
  plateau_grid: [2, 8, 30, 100, 300]

  # Each stage that has a parameter of one of these names takes it from here.
  exact_up_to: 256
  target_error: 0.5
  target_share: 0.02
  max_samples: 1024
  count_error: 2
  count_share: 0.05
  max_passes: 4096

  min_samples: 32
  lanczos_steps: 200
  picard_cap: 200
  stanczuk_budget: 4096
  pca_samples: 64
  flow_starts: 8
  flow_steps: 60
  batch_size: 32
  sampling_steps: 50
  resamples: 200

nodes:
  # Dimension
  lid: {stage: lid, in: {model: model, points: x0}}
  lid_count: {stage: lid_count, in: {model: model, points: x0}, grid: {t: [$t_low, $lid_grid]}}
  lid_trace:
    stage: lid_trace
    in: {model: model, points: x0}
    with: {samples: $min_samples}
    grid: {t: [$t_low, $lid_grid]}
  flipd:
    stage: flipd
    in: {model: model, points: x0}
    with: {samples: $min_samples}
    grid: {t: [$t_low, $lid_grid]}
  yeats:
    stage: yeats
    in: {model: model, points: x0}
    with: {samples: $min_samples}
    grid: {t: [$t_low, $lid_grid]}
  local_pca:
    stage: local_pca
    in: {model: model, points: x0}
    with: {samples: $pca_samples, project: true}
    grid: {t: [$t_low, $lid_grid]}
  # It takes 4·D passes, so only at t_low.
  stanczuk:
    stage: stanczuk
    in: {model: model, points: x0}
    with: {rule: gap, samples: $stanczuk_budget}
    grid: {t: $t_low}
  plateau:
    stage: plateau
    in: {model: model, points: x0}
    with: {samples: $min_samples, control_variate: true, target_error: 2}
    grid: {t: $plateau_grid}

  # Conditioning and inversion
  spectrum:
    stage: spectrum
    in: {model: model, points: x0}
    with: {method: lanczos, steps: $lanczos_steps}
    grid: {t: [$t_low, $kappa_grid]}
  rho: {stage: rho, in: {model: model, spectrum: spectrum}, grid: {t: $t_low}}
  picard:
    stage: picard
    in: {model: model, points: x0, rho: rho}
    with: {max_iterations: $picard_cap}
    grid: {t: $t_low}
  alpha: {stage: alpha, in: {rho: rho, picard: picard}, grid: {t: $t_low}}
  worst_step: {stage: worst_step, in: {model: model, points: x0}, with: {steps: $sampling_steps}}
  kappa: {stage: kappa, in: {spectrum: spectrum}, grid: {t: $kappa_grid}}
  kappa_max: {stage: kappa_max, in: {kappa: kappa}}
  cheeger: {stage: cheeger, in: {kappa_max: kappa_max}}

  # The energy landscape
  basins:
    stage: basins
    in: {model: model, points: x0}
    with: {starts: $flow_starts, steps: $flow_steps, stop_below: 1e-4, rule: merged}
    grid: {t: $basin_grid}
  lojasiewicz: {stage: lojasiewicz, in: {basins: basins}, with: {clip: false}, grid: {t: $basin_grid}}

  # Topology
  batch:
    stage: sample
    in: {model: model}
    with: {count: $batch_size, steps: $sampling_steps, together: true, stream: batch}
  persistence:
    stage: persistence
    in: {model: model, points: batch}
    with: {t: $t_low, resamples: $resamples}

  report:
    stage: report
    in:
      points: x0
      rows: [lid, lid_count, lid_trace, flipd, yeats, local_pca, stanczuk, plateau, spectrum, rho,
             picard, alpha, worst_step, kappa, kappa_max, cheeger, basins, lojasiewicz, persistence]
    publish: top
