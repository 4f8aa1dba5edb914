"""Write the synthetic sample ``sensors.csv``: a pump's flow and pressure in two operating modes.

One pressure reading is replaced by that of a later interval, so that the pair is mismatched
although each reading is within its usual range.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from oddpoint.r import Rng

ROWS, MISMATCHED, LATER_BY = 160, 58, 6


def sensors() -> pd.DataFrame:
    rng, step = Rng(7), np.arange(ROWS)
    is_high = step >= ROWS // 2
    demand = np.sin(step / 2) + 0.35 * rng.rnorm(ROWS)
    flow = np.where(is_high, 64, 40) + 3 * demand + 0.3 * rng.rnorm(ROWS)
    pressure = np.where(is_high, 310, 220) + 12 * demand + 1.8 * rng.rnorm(ROWS)
    print(f"The true pressure of reading {MISMATCHED + 1} is {pressure[MISMATCHED]:.1f}.")
    pressure[MISMATCHED] = pressure[MISMATCHED + LATER_BY]
    times = pd.date_range("2024-03-04 06:00", periods=ROWS, freq="5min")
    return pd.DataFrame(
        {
            "reading": [f"R{number:03}" for number in step + 1],
            "time": times.strftime("%Y-%m-%d %H:%M"),
            "mode": np.where(is_high, "high", "low"),
            "flow_l_min": flow.round(1),
            "pressure_kpa": pressure.round(1),
        }
    )


if __name__ == "__main__":
    target = Path(__file__).parents[1] / "src/oddpoint/samples/sensors.csv"
    sensors().to_csv(target, index=False, lineterminator="\n")
