"""Build oddpoint, install it outside the checkout, and run `screen` and `validate` there.

python tools/check_install.py [wheel] [sdist] [git]

The wheel is built from the sdist. The git URL installs the last commit, not the work tree.
"""

import csv
import shutil
import sys
import zipfile

from scratch_environment import ROOT, scratch_environment

KINDS = ("wheel", "sdist", "git")
FLAGGED_PENGUINS = 7


def check(requirement):
    with scratch_environment() as (folder, run):
        run("pip", "install", "--quiet", "--no-compile", requirement)
        shutil.copy(ROOT / "src/oddpoint/samples/penguins.csv", folder)
        columns = "bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g"
        options = ["--columns", columns, "--by", "species"]
        outputs = ["--out", "flags.csv", "--report", "screening.html"]
        run("oddpoint", "screen", "penguins.csv", *options, *outputs)
        with (folder / "flags.csv").open(encoding="utf-8-sig", newline="") as file:
            flagged = sum(row["flagged"].upper() == "TRUE" for row in csv.DictReader(file))
        if flagged != FLAGGED_PENGUINS:
            sys.exit(f"{flagged} penguins were flagged, not {FLAGGED_PENGUINS}.")
        run("oddpoint", "validate", "--report", "validation.html")


def main(kinds):
    if set(kinds) - set(KINDS):
        sys.exit(__doc__)
    with scratch_environment() as (folder, run):
        run("pip", "install", "--quiet", "build")
        run("python", "-m", "build", "--outdir", folder / "dist", ROOT)
        (wheel,), (sdist,) = folder.glob("dist/*.whl"), folder.glob("dist/*.tar.gz")
        if not any(name.endswith("/NOTICE") for name in zipfile.ZipFile(wheel).namelist()):
            sys.exit("The wheel lacks NOTICE.")
        for kind in kinds:
            check({"wheel": wheel, "sdist": sdist, "git": f"git+{ROOT.as_uri()}"}[kind])
    print(f"Installed, screened and validated from: {', '.join(kinds)}.")


if __name__ == "__main__":
    main(sys.argv[1:] or KINDS)
