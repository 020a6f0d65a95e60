# The stages for data with no model. rows/ has points of a circle, and the table of its dimension.
include: [probe/save.yaml, probe/rows.yaml, probe/data_report.yaml]
params: {input: [rows/circle.npy, rows/point.npy]}
nodes:
  report:
  named: {stage: load_data, with: {files: rows}, grid: {set: [circle]}}
  few: {stage: data_rows, in: {data: named}, with: {count: 4}, grid: {set: [circle]}}
  scored: {stage: data_lid, in: {model: model, check: check, data: data, points: few}, grid: {set: [circle]}}
  manifolds: {stage: manifolds_table, in: {rows: scored}, with: {peers: rows/truth.csv}}
  memorisation: {stage: memorisation_table, in: {rows: lid}, with: {repeated: point.npy}}
