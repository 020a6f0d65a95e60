# The tools behind `make lint`. clang-22 brings the compiler headers that clang-tidy reads.
channels: [conda-forge]
dependencies:
  - clang-tools=22.1.0
  - clang-22=22.1.5
  - ruff=0.16.9
  - mypy=2.3.0
