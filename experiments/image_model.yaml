# One generated image of an image model, through both recipes, with its figure and its column of
# Table 3. cifar10.yaml and celebahq.yaml give the model, the names and the counts.
include: [recipes/paper.yaml, probe/samples.yaml]

nodes:
  report:
    stage: report
    in:
      points: x0
      rows: &rows [spectrum, rho, picard, alpha, flipd, stanczuk, yeats, local_pca, kappa, kappa_max,
                   cheeger, basins, lojasiewicz, plateau, persistence]
    with: {print: nothing}
    publish: {to: $folder}

  lid_spectrum:
    stage: spectrum
    in: {model: model, points: x0}
    with: {steps: $power_steps}
    grid: {t: $lid_grid}
  lid_kappa: {stage: kappa, in: {spectrum: lid_spectrum}, grid: {t: $lid_grid}}
  projected: {stage: tweedie, in: {model: model, points: x0}, with: {t: $t_low}}
  figure:
    stage: image_figure
    in:
      points: x0
      projected: projected
      rows: [kappa, lid_kappa, flipd, stanczuk, yeats, local_pca, basins, plateau]
    with: {name: $figure, title: $title, model: $model, t: $t_low, kappa_grid: $kappa_grid, lid_grid: $lid_grid}
    publish: top

  findings:
    stage: collect
    in: {points: x0, rows: *rows}
    with:
      name: $model
      settings: [images, $samples, ρ at t =, $t_low,
                 DDIM steps, $sampling_steps, power steps, $power_steps, probes, $probes,
                 Stanczuk K, $stanczuk_samples, PCA K, $pca_samples, noised points, $noise_samples,
                 flow starts, $flow_starts, flow steps, $flow_steps, batch, $batch_size]
  table:
    stage: table3
    in: {models: findings}
    with: {published: ../data/published.yaml}
    publish: {to: $folder}

  # Power iteration only bounds ρ, which cannot show that a claim holds. So the verdicts take steps
  # 2 to 4 from Lanczos, at the same point.
  converged_spectrum:
    stage: spectrum
    in: {model: model, points: x0}
    with: {t: $t_low, method: lanczos, steps: 200}
  converged_rho: {stage: rho, in: {model: model, spectrum: converged_spectrum}}
  converged_picard:
    stage: picard
    in: {model: model, points: x0, rho: converged_rho}
    with: {max_iterations: $picard_cap}
  converged_alpha: {stage: alpha, in: {rho: converged_rho, picard: converged_picard}}
  pass_cost: {stage: pass_cost, in: {model: model, points: x0}}
  evidence:
    stage: collect
    in:
      points: x0
      rows: [converged_rho, converged_picard, converged_alpha, stanczuk, yeats, local_pca, kappa,
             plateau, pass_cost]
    with: {name: $model}

  calibrated:
    experiment: [recipes/calibrated.yaml, probe/samples.yaml]
    with:
      model: $model
      report.print: nothing
      samples: $samples
      t_low: $t_low
      sampling_steps: $sampling_steps
      batch_size: $batch_size
      flow_starts: $flow_starts
      basin_grid: $calibrated_basin_grid
      pca_samples: $calibrated_pca_samples
      lanczos_steps: $lanczos_cap
      min_samples: $fewest_samples
      max_samples: $most_samples
      max_passes: $spectral_budget
    publish: {to: $calibrated_folder}
  calibrated_findings:
    stage: collect
    in:
      points: calibrated/x0
      rows: [calibrated/lid, calibrated/lid_count, calibrated/flipd, calibrated/stanczuk,
             calibrated/yeats, calibrated/local_pca, calibrated/plateau, calibrated/rho,
             calibrated/picard, calibrated/alpha, calibrated/kappa_max]
    with:
      name: $model
      settings: [images, $samples, ρ at t =, $t_low,
                 DDIM steps, $sampling_steps, Lanczos steps up to, $lanczos_cap,
                 samples from, $fewest_samples, samples up to, $most_samples,
                 PCA K, $calibrated_pca_samples, passes for a spectrum up to, $spectral_budget]
  calibrated_table:
    stage: table3
    in: {models: calibrated_findings}
    with: {calibrated: true, published: ../data/published.yaml}
    publish: {to: $calibrated_folder}
