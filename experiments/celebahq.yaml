# Figure 7, and the CelebA-HQ column of Table 3. A pass is 500 GFLOP, so the counts that the paper
# leaves open are set for about 8,000 passes: an hour on two cores.
include: [image_model.yaml]

params:
  model: google/ddpm-celebahq-256
  figure: figure7
  title: Figure 7.
  folder: celebahq
  calibrated_folder: celebahq_calibrated

  # The paper's results imply these two.
  pca_samples: 12
  batch_size: 12

  sampling_steps: 25
  probes: 8
  stanczuk_samples: 12
  noise_samples: 8
  flow_starts: 4
  picard_cap: 60

  calibrated_basin_grid: [4]
  calibrated_pca_samples: 12
  lanczos_cap: 40
  fewest_samples: 8
  most_samples: 16
  spectral_budget: 192
