include: [synthetic.yaml]
params: {epochs: 5, test_clouds: 1}
nodes:
  table2_spread: {stage: table2_spread, in: {seeds: findings}}
  table3: {stage: table3, in: {models: findings}}
  table4: {stage: table4, with: {published: ../../../data/published.yaml}}
  claims: {stage: claims, in: {seeds: findings}, with: {published: ../../../data/published.yaml}}
  ablation: {stage: ablation, in: {rows: flipd}, with: {quantities: [lid_flipd]}}
  paper_page: {stage: paper_page, in: {exhibits: [claims, table1, table2, figure4, figure5]}}
