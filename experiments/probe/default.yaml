# What `dgprobe probe` measures without `--quantities`, on top of the calibrated recipe and curve.yaml.
nodes:
  lid: {stage: lid, in: {model: model, points: x0, curve: curve}, with: {directions: 0}}
  forecast: {stage: picard_forecast, in: {model: model, points: x0}, with: {steps: $sampling_steps}}
  shown: {stage: first_points, in: {points: x0}, with: {count: 4, all_up_to: 7}}
  directions: {stage: directions, in: {model: model, points: shown}}
  report: {stage: report, in: {points: x0, rows: [lid, forecast, directions]}, publish: top}
