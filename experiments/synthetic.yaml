# All that the paper does with the synthetic model: Tables 1 and 2, and Figures 1 to 5.
include: [table2.yaml]

params:
  # Table 1 and Figure 2. The paper gives the scales, but not the timestep.
  guidance_grid: [0, 2, 6, 14]
  sweep_t: 49
  solver_cap: 50
  # Figures 1, 4 and 5
  drawn_points: 700
  histogram_grid: [99, 54, 2]
  projection_grid: [2, 4, 7, 11, 17, 24, 32, 47, 62, 77, 99]

nodes:
  # One noised torus, under more and more guidance
  torus: {stage: shapes, with: {classes: [torus], clouds: 1, points: $points, stream: test}}
  sweep_spectrum:
    stage: spectrum
    in: {model: model, points: torus}
    with: {t: $sweep_t, at: noised}
    grid: &sweep {guidance: $guidance_grid}
  sweep_rho: {stage: rho, in: {model: model, spectrum: sweep_spectrum}, grid: *sweep}
  sweep_picard:
    stage: picard
    in: {model: model, points: torus, rho: sweep_rho}
    with: {at: noised, max_iterations: $picard_cap}
    grid: *sweep
  sweep_alpha: {stage: alpha, in: {rho: sweep_rho, picard: sweep_picard}, grid: *sweep}
  solvers:
    stage: solvers
    in: {model: model, points: torus}
    with: {t: $sweep_t, at: noised, max_iterations: $solver_cap}
    grid: *sweep
  table1:
    stage: table1
    in: {rows: [sweep_rho, sweep_picard, sweep_alpha]}
    with: {published: ../data/published.yaml}
    publish: top
  figure2: {stage: figure2, in: {solvers: solvers}, publish: top}

  drawn_clouds: {stage: shapes, with: {clouds: 1, points: $drawn_points, stream: drawn}}
  figure1: {stage: figure1, in: {clouds: drawn_clouds}, publish: top}

  chain_rho:
    stage: rho
    in: {model: model, spectrum: kappa_spectrum}
    grid: {t: $kappa_grid, at: $kappa_at}
  figure3: {stage: figure3, in: {rows: [kappa, chain_rho]}, publish: top}

  histograms:
    stage: spectrum
    in: {model: model, points: x0}
    with: {at: $kappa_at}
    grid: {t: $histogram_grid}
  valley: {stage: spectrum_valley, in: {spectrum: histograms}, grid: {t: $histogram_grid}}
  figure4: {stage: figure4, in: {spectra: histograms}, publish: top}

  # The first test cloud of each class
  first_clouds: {stage: shapes, with: {clouds: 1, points: $points, stream: test}}
  first_persistence:
    stage: persistence
    in: {model: model, points: first_clouds}
    with: {t: $t_low, band: bottleneck, resamples: $resamples}
  projected: {stage: tweedie, in: {model: model, points: first_clouds}, with: {t: $t_low}}
  projected_flipd: {stage: flipd, in: {model: model, points: projected}, grid: {t: $projection_grid}}
  figure5: {stage: figure5, in: {persistence: first_persistence, flipd: projected_flipd}, publish: top}

  # For the verdicts and the spread over seeds
  findings:
    stage: collect
    in:
      points: x0
      rows: [rho, alpha, flipd, stanczuk, yeats, kappa, kappa_max, plateau, basins, chamfer,
             persistence, chain_rho, valley, sweep_rho, sweep_picard, sweep_alpha, solvers]
    with: {name: $seed}
