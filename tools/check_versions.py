"""Run the tests that need no R on the oldest or the newest dependencies that are allowed.

python3.11 tools/check_versions.py oldest [PYTEST ARGUMENTS]
python3.13 tools/check_versions.py newest [PYTEST ARGUMENTS]

The environment is made from the Python that runs this script.
"""

import sys
import tomllib

from scratch_environment import ROOT, scratch_environment

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def lower_bounds():
    """A pin at the lower bound of each dependency that users install."""
    extras = PROJECT["optional-dependencies"]
    requirements = [*PROJECT["dependencies"], *extras["r"], *extras["dask"], *extras["sklearn"]]
    requirements = [name for name in requirements if ";" not in name]
    if unbounded := [name for name in requirements if ">=" not in name]:
        sys.exit(f"No lower bound in pyproject.toml: {', '.join(unbounded)}")
    return [requirement.partition(",<")[0].replace(">=", "==") for requirement in requirements]


def main(age, *pytest_arguments):
    pins = lower_bounds() if age == "oldest" else []
    with scratch_environment() as (_, run):
        run("pip", "install", "--quiet", "--no-compile", "--editable", f"{ROOT}[test]", *pins)
        run("pip", "freeze", "--exclude-editable")
        run(
            "pytest",
            "--quiet",
            "--numprocesses=auto",
            "--dist=loadfile",
            "-p",
            "no:cacheprovider",
            *pytest_arguments,
            cwd=ROOT,
        )


if __name__ == "__main__":
    if sys.argv[1:2] not in (["oldest"], ["newest"]):
        sys.exit(__doc__)
    main(*sys.argv[1:])
