# After train.yaml or trained.yaml: the rows to probe, and the data's dimension at each.
params:
  rows: 0  # all of up to 2,000, and 1,000 of more
nodes:
  x0: {stage: data_rows, in: {data: data}, with: {count: $rows}}
  lid: {stage: data_lid, in: {model: model, check: check, data: data, points: x0}}
