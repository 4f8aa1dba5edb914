"""Each worked analysis of the manual gives the flags and estimates of the R script on its page."""

import doctest
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import oddpoint as op
from oddpoint.cli import main

DOCS = Path(__file__).parents[1] / "docs"
SAMPLES = "src/oddpoint/samples"


def blocks(page, language):
    text = (DOCS / f"analyses-{page}.md").read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def python_side(page):
    """The names that a page's session defines. Its plots and reports run in test_docs."""
    names = {}
    for example in doctest.DocTestParser().get_examples("\n".join(blocks(page, "python"))):
        exec(example.source, names)
    return names


def command(block):
    line = block.replace("\\\n", " ").splitlines()[0].removeprefix("$ ").partition(" > ")[0]
    return CliRunner().invoke(main, shlex.split(line)[1:], catch_exceptions=False)


@pytest.fixture
def r_side(live_r):
    """The value of an R expression after a page's script, whose exit status is ``status``."""

    def run(page, wanted):
        (script,) = blocks(page, "r")
        script = script.replace(SAMPLES, op.sample_path("penguins").parent.as_posix())
        return live_r(
            f"status <- 0; quit <- function(status) status <<- status\n"
            f"capture.output({{\n{script}}})\n{wanted}"
        )

    return run


def flagged_in(result, step):
    return result.steps[step - 1].flagged.index.tolist()


def estimates(found, run):
    return found.table.xs(run, level="rows")[["estimate", "std_error"]].to_numpy()


FITS = "all = unname(coef(summary(fit_all))[, 1:2]), kept = unname(coef(summary(fit_kept))[, 1:2])"


def test_reaction_times(r_side):
    r = r_side(
        "reaction-times",
        f"""rows <- function(table) as.integer(rownames(table))
        list(limits = setdiff(rows(correct), rows(in_range)), left = rows(kept),
             sd = setdiff(rows(in_range), rows(kept)), {FITS})""",
    )
    ours = python_side("reaction-times")
    result, found = ours["result"], ours["found"]
    assert flagged_in(result, 1) == r["limits"].tolist()
    assert flagged_in(result, 2) == r["sd"].tolist()
    assert ours["trials"][result.is_fine].index.tolist() == r["left"].tolist()
    # Two searches for one optimum stop at slightly different places.
    np.testing.assert_allclose(estimates(found, "all rows"), r["all"], rtol=1e-4)
    np.testing.assert_allclose(estimates(found, "without flagged rows"), r["kept"], rtol=1e-4)


def test_ecology(r_side):
    r = r_side(
        "ecology",
        f"list(boxes = boxplot_rows, shape = odd_shape, cooks = influential, {FITS})",
    )
    ours = python_side("ecology")
    assert ours["boxplots"].flagged.index.tolist() == r["boxes"].tolist()
    assert flagged_in(ours["result"], 1) == r["shape"].tolist()
    assert flagged_in(ours["result"], 2) == r["cooks"].tolist()
    np.testing.assert_array_equal(estimates(ours["found"], "all rows"), r["all"])
    np.testing.assert_array_equal(estimates(ours["found"], "without flagged rows"), r["kept"])


@pytest.fixture
def night(tmp_path, monkeypatch):
    """The sensor page's file, in a folder where its protocol has been saved."""
    monkeypatch.chdir(tmp_path)
    Path(SAMPLES).mkdir(parents=True)
    path = Path(shutil.copy(op.sample_path("beavers"), SAMPLES))
    assert command(blocks("sensor", "console")[0]).exit_code == 0
    return path


def test_sensor(r_side, night):
    r = r_side("sensor", "list(flagged = flagged, open = which(is.na(spike)), status = status)")
    result = python_side("sensor")["result"]
    assert result.flagged.index.tolist() == r["flagged"].tolist()
    assert result.not_assessed.index.tolist() == r["open"].tolist()

    job = command(blocks("sensor", "sh")[0])
    assert job.exit_code == r["status"].item() == 3
    assert json.loads(blocks("sensor", "json")[0]).items() <= json.loads(job.stdout).items()
    assert "1990-12-12 21:50" in Path("night.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("change", "status"),
    [
        pytest.param(lambda quiet: quiet, 0, id="quiet"),
        pytest.param(lambda quiet: quiet.drop(range(20, 50)), 3, id="dropout"),
        pytest.param(lambda quiet: quiet.assign(temp=85), 3, id="failed probe"),
        pytest.param(lambda quiet: quiet[:0], 1, id="empty"),
    ],
)
def test_the_nightly_job_tells_nights_apart(night, change, status):
    change(op.sample_data("beavers")[:69]).to_csv(night, index=False)
    job = blocks("sensor", "sh")[0].replace("--report night.html", "")
    assert command(job).exit_code == status


def test_the_samples_are_the_published_data(live_r):
    r = live_r("""
        data(fhch2010, package = "afex", envir = environment())
        words <- subset(fhch2010, task == "lexdec" & stimulus == "word")
        list(words = words, beavers = rbind(MASS::beav1, MASS::beav2))""")
    lexical, beavers = op.sample_data("lexical"), op.sample_data("beavers")
    assert lexical.to_dict("list") == r["words"][lexical.columns].to_dict("list")
    time = pd.to_datetime(beavers.time).dt
    beavers = beavers.assign(day=time.day_of_year, time=100 * time.hour + time.minute)
    assert beavers.drop(columns="beaver").to_dict("list") == r["beavers"].to_dict("list")
