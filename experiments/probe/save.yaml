# This is `dgprobe train`.
include: [train.yaml]
nodes:
  folder: {stage: save_rows_model, in: {data: data, model: model, check: check}, publish: top}
