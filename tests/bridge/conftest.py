import shutil

import pytest

from oddpoint.bridge import answers


@pytest.fixture
def recordings(tmp_path, monkeypatch):
    """A copy of the recordings that stands in for them, and that a test may damage."""
    folder = shutil.copytree(answers.RECORDED, tmp_path / "recorded")
    monkeypatch.setattr(answers, "RECORDED", folder)
    return folder
