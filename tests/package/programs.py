"""Runs the tools that a user of a package would."""

import os
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = os.environ["LINRAIL_BUILD"]
CC = os.environ.get("CC", "cc")
EXAMPLE_OUTPUT = "x = 1 2 3\n"
# Those of "cuda", "hdf5" and "mpi" that were built.
PARTS = os.environ["LINRAIL_PARTS"].split()


def run(*command, **environment):
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode != 0:
        raise AssertionError(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout
