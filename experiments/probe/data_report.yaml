# After rows.yaml: what `dgprobe probe` reports of data that came with no model.
nodes:
  report: {stage: report, in: {rows: [lid]}, with: {page: false, print: nothing}, publish: top}
  summary: {stage: data_summary, in: {data: data, model: model, points: x0, rows: [lid]}, publish: top}
