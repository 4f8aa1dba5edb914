import numpy as np
import pandas as pd
import pytest

import oddpoint as op
from oddpoint.locations import FIXTURES


@pytest.fixture
def shipped():
    """Call it with a name to read that file of fixtures/inputs."""
    return lambda name: op.read_table(FIXTURES / "inputs" / f"{name}.csv")


@pytest.fixture
def penguins():
    """The species and the four body measurements."""
    return op.sample_data("penguins").drop(columns=["island", "sex", "year"])


@pytest.fixture
def clean():
    """Call it for a table of correlated normal rows."""

    def draw(n, p=3, seed=0):
        random = np.random.default_rng(seed)
        x = random.normal(size=(n, p)) + random.normal(size=(n, 1))
        return pd.DataFrame(x + 20, columns=list("abcdefghijklmnopqrstuvwxyz"[:p]))

    return draw
