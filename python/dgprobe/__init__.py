"""Measures the local geometry that a diffusion model has learned. See docs/python.md.

This package turns Python's objects into files, runs the program `dgprobe`, and reads its results.
PyTorch, diffusers and pandas are imported only by the calls that need them.
"""

from dgprobe.api import export, invert, probe, run, train
from dgprobe.errors import Error, ExportError, InputError
from dgprobe.results import Inversion, Report, Run

__all__ = [
    "Error",
    "ExportError",
    "InputError",
    "Inversion",
    "Report",
    "Run",
    "export",
    "invert",
    "probe",
    "run",
    "train",
]
