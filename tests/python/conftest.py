import os

import pytest

from tests.conftest import BUILD, ROOT


@pytest.fixture(autouse=True)
def _in_a_folder_with_the_program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(BUILD / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"), prepend=os.pathsep)
