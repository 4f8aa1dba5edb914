"""Options are printed so that a shell passes them on unchanged."""

import pytest

from oddpoint import wording


@pytest.mark.parametrize(
    ("names", "platform", "expected"),
    [
        (["RH %", "cover (%)"], "linux", '"RH %,cover (%)"'),
        (["cost ($)", "δ13C ‰", "a ± b"], "win32", '"cost ($),δ13C ‰,a ± b"'),
        (["Temp, C", "pH"], "win32", '"Temp, C,pH"'),
        (["$x", "it's"], "win32", "'$x,it''s'"),
        (["$(x)", "`y`"], "linux", "'$(x),`y`'"),
    ],
)
def test_names_are_quoted_for_every_shell_that_can_take_them(
    names, platform, expected, monkeypatch
):
    with wording.command_line(), monkeypatch.context() as patch:
        patch.setattr("sys.platform", platform)
        assert wording.option("columns", names) == f"--columns {expected}"
