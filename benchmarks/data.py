"""Seeded inputs, described by value so that each process can make its own copy."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

_SEED = 2027
_FILE_BLOCK_ROWS = 1_000_000
_WRITTEN_DECIMALS = 5


@dataclass(frozen=True)
class Data:
    """Correlated normal rows, of which 1% are three times as far out."""

    rows: int
    columns: int = 1
    groups: int = 0
    #: The share of rows with a missing value.
    missing: float = 0
    #: "C" for row order, "F" for column order, "strided" for every other column of a wider array.
    layout: str = "C"
    dtype: str = "float64"
    #: Whether the values are probabilities instead.
    uniform: bool = False
    #: Rounding to few decimals ties the values, as on a rating scale.
    decimals: int | None = None

    def matrix(self, block: int = 0) -> np.ndarray:
        random, shape = np.random.default_rng([_SEED, block]), (self.rows, self.columns)
        if self.uniform:
            return random.random(shape)
        x = random.standard_normal(shape) + random.standard_normal((self.rows, 1)) / 2
        x[::100] *= 3
        x = x + 10 if self.decimals is None else (x + 10).round(self.decimals)
        x[random.random(self.rows) < self.missing, 0] = np.nan
        if self.layout == "strided":
            return x.repeat(2, axis=1)[:, ::2]
        return np.asarray(x, self.dtype, self.layout)

    def codes(self) -> np.ndarray:
        """Each row's group, in random order.

        Sizes lie one either side of the mean. If that is even, the hinges are type 7 quartiles.
        """
        if not self.groups:
            return np.zeros(0, np.int64)
        sizes = self.rows // self.groups + np.resize([-1, 1], self.groups)
        sizes[-1] += self.rows - sizes.sum()
        return np.random.default_rng(_SEED).permutation(np.arange(self.groups).repeat(sizes))

    def write(self, path: Path) -> None:
        """Save the rows as CSV or Parquet, a block at a time."""
        import pyarrow as pa
        from pyarrow import csv, parquet

        block = Data(min(self.rows, _FILE_BLOCK_ROWS), self.columns)
        schema = pa.schema((f"x{j}", pa.float64()) for j in range(self.columns))
        schema = schema.append(pa.field("g", pa.string())) if self.groups else schema
        if path.suffix == ".csv":
            writer = csv.CSVWriter(path, schema)
        else:
            writer = parquet.ParquetWriter(path, schema, use_dictionary=False)
        with writer:
            for number in range(self.rows // block.rows):
                x = block.matrix(number).round(_WRITTEN_DECIMALS)
                columns = list(x.T)
                if self.groups:
                    codes = np.random.default_rng(_SEED).integers(self.groups, size=len(x))
                    columns.append([f"site {code}" for code in codes])
                writer.write_table(pa.table(columns, schema=schema))
