# Figure 6, and the CIFAR-10 column of Table 3.
include: [image_model.yaml]

params:
  model: google/ddpm-cifar10-32
  figure: figure6
  title: Figure 6.
  folder: cifar10
  calibrated_folder: cifar10_calibrated

  # The paper recipe keeps its own counts. These are the calibrated one's.
  calibrated_basin_grid: [30, 4]
  calibrated_pca_samples: 64
  lanczos_cap: 200
  fewest_samples: 32
  most_samples: 128
  spectral_budget: 768
