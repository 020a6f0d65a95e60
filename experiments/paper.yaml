# The whole paper: its tables, figures and ablations, a verdict on each claim, and one page of it all.
include: [synthetic.yaml, table3.yaml]

nodes:
  seed1: {experiment: synthetic.yaml, with: {seed: 1}}
  seed2: {experiment: synthetic.yaml, with: {seed: 2}}
  table2_spread:
    stage: table2_spread
    in: {seeds: &seeds [findings, seed1/findings, seed2/findings]}
    with: {t: $t_low, plateau_t: $plateau_t}
    publish: top
  table4: {stage: table4, with: {published: ../data/published.yaml}, publish: top}
  claims:
    stage: claims
    in: {seeds: *seeds, images: [cifar10/evidence, celebahq/evidence]}
    with: {published: ../data/published.yaml}
    publish: top

  by_timestep: {experiment: ablations/timesteps.yaml, optional: true, publish: top}
  by_samples: {experiment: ablations/samples.yaml, optional: true, publish: top}
  by_power_steps: {experiment: ablations/power_steps.yaml, optional: true, publish: top}
  by_training: {experiment: ablations/training.yaml, publish: top}

  page:
    stage: paper_page
    in:
      exhibits: [claims, table1, table2, table2_spread, table3, table3_calibrated, table4, figure1,
                 figure2, figure3, figure4, figure5, cifar10/figure, celebahq/figure,
                 by_timestep/ablation, by_samples/ablation, by_power_steps/ablation,
                 by_training/ablation]
    publish: top
