"""What a run wrote. Each result is read or held open at once, as the next run may replace it."""

from __future__ import annotations

import html
import io
import weakref
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import h5py
    import numpy
    import pandas


def _table(content: bytes) -> pandas.DataFrame:
    import pandas

    # A file named NA or 007 keeps its name.
    table = pandas.read_csv(
        io.BytesIO(content),
        dtype={"point": str},
        keep_default_na=False,
        na_values=[""],
    )
    if "point" in table:
        # The apostrophe is there for spreadsheets.
        table["point"] = table["point"].str.replace(r"^'(?=[-=+@\t\r])", "", regex=True)
    return table


class Run:
    """The result of an experiment, or the plan of a dry run."""

    def __init__(self, out: Path, summary: dict[str, Any]) -> None:
        #: The folder of the published files.
        self.out = out
        #: What `--json` prints: each node's state and cost.
        self.summary = summary

    def read(self, name: str) -> pandas.DataFrame:
        """A CSV file of `out`, as it is now."""
        return _table((self.out / name).read_bytes())

    def __repr__(self) -> str:
        if estimate := self.summary.get("estimate"):
            return f"<dry run: about {estimate['passes']} passes in {estimate['seconds']:.0f} s>"
        return f"<{self.summary['ran']} ran and {self.summary['cached']} cached, in {self.out}>"


class Report(Run):
    def __init__(self, out: Path, summary: dict[str, Any]) -> None:
        super().__init__(out, summary)
        names = ["report.csv", "report.html", "report.h5"]
        self._files = {name: _Held(out / name) for name in names}

    @cached_property
    def table(self) -> pandas.DataFrame:
        """`report.csv`. A value is a measurement only where its `status` is `ok`."""
        return _table(self._files["report.csv"].read())

    @cached_property
    def points(self) -> list[str]:
        """Their names, in the order of the table."""
        return list(self.table["point"].unique())

    @cached_property
    def raw(self) -> h5py.File:
        """`report.h5`."""
        import h5py

        return h5py.File(self._files["report.h5"].file)

    def map(self, point: int | str = 0) -> numpy.ndarray:
        """Where in an image its dimension lies, as [H, W]."""
        return self._array(point, "curve/map")

    def directions(self, point: int | str = 0) -> numpy.ndarray:
        """The leading directions along the data, each in the shape of the point."""
        stages = ["data_lid", "directions", "lid"]
        return self._array(point, *(f"{stage}/tangent_basis" for stage in stages))

    def _array(self, point: int | str, *paths: str) -> numpy.ndarray:
        name = point if isinstance(point, str) else self.points[point]
        group = name.replace("%", "%25").replace("/", "%2F")
        group = "%2E" + group[1:] if group.startswith(".") else group
        for path in paths:
            if (values := self.raw.get(f"points/{group}/{path}")) is not None:
                return values[()]
        raise KeyError(f"the report has no {paths[-1]} for {name!r}")

    def _repr_html_(self) -> str:
        # In a frame, the page's style stays out of the notebook.
        page = html.escape(self._files["report.html"].read().decode())
        style = "width: 100%; height: 45rem; border: 0; background: white"
        return f'<iframe sandbox style="{style}" srcdoc="{page}"></iframe>'

    def __repr__(self) -> str:
        return repr(self.table)


class Inversion(Report):
    def __init__(self, out: Path, summary: dict[str, Any], config: dict[str, Any] | None) -> None:
        import numpy

        super().__init__(out, summary)
        #: What the sampler starts from, as [points, …].
        self.latent: numpy.ndarray = numpy.load(out / "latent.npy")
        #: What the sampler makes of it.
        self.reconstruction: numpy.ndarray = numpy.load(out / "reconstruction.npy")
        #: `points.csv` and `steps.csv`.
        self.round_trips, self.steps = self.read("points.csv"), self.read("steps.csv")
        self._config = config

    @property
    def scheduler(self) -> Any:
        """For a pipeline, a new diffusers scheduler that takes the steps that were inverted."""
        if self._config is None:
            raise AttributeError("only the inversion of a pipeline has a scheduler")
        from dgprobe.pipelines import decoding_scheduler

        return decoding_scheduler(self._config)


class _Held:
    """dgprobe replaces a file and never writes into it, so an open one keeps its content."""

    def __init__(self, path: Path) -> None:
        self.file = path.open("rb")
        weakref.finalize(self, self.file.close)

    def read(self) -> bytes:
        self.file.seek(0)
        return self.file.read()
