"""Which kernels the CUDA plug-in has, and which of them each test case launches."""

import os
import re
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

ON_GPU = {"LINRAIL_TEST_DEVICE": "cuda", "OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}
# The other areas launch nothing, or break the device on purpose.
AREAS = ["base", "cells", "direct", "eigen", "knn", "krylov", "pca", "qr", "slab", "triangular"]
TIMED_OUT = 124
SECONDS_FOR_A_LAUNCH = 1e-4  # under a sanitizer
TEMPLATE_VALUES = re.compile(r"\b(Complex<\w+>|float|double|int|short|true|false|\d+)(?!\w)")
SCOPES = re.compile(r"\s|\(anonymous namespace\)::|_INTERNAL_\w+::")


@dataclass
class Case:
    program: Path
    name: str
    cost: float = 0  # about the seconds that it takes
    symbols: set = field(default_factory=set)

    def __str__(self):
        return f"{self.program.name} {self.name}"


def output_of(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def kernels_by_symbol(plugin):
    """A kernel has a symbol for each scalar type and size. CUB's kernels are not ours."""
    usage = output_of("cuobjdump", "--dump-resource-usage", plugin)
    symbols = sorted(set(re.findall(r"Function (\S+):", usage)))
    names = output_of("c++filt", "--no-params", input="\n".join(symbols)).splitlines()
    return {
        symbol: SCOPES.sub("", TEMPLATE_VALUES.sub("_", name))
        for symbol, name in zip(symbols, names, strict=True)
        if not name.startswith("cub::")
    }


def programs_in(folder):
    return [path for area in AREAS for path in sorted(folder.glob(f"{area}.*"))]


def passed_cases(program, seconds):
    """Those that pass within the time, each with what it launched."""
    log = {"CUDA_INJECTION64_PATH": str(program.parent / "liblaunch_log.so")}
    cases = []
    remarks = []
    case = start = Case(program, "")  # opening the device comes before any case
    began = time.monotonic()
    with subprocess.Popen(
        ["timeout", str(seconds), program],
        env=os.environ | ON_GPU | log,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
        for line in process.stdout:
            if line.startswith("launch "):
                case.symbols.add(line.split()[-1])
                case.cost += SECONDS_FOR_A_LAUNCH
            elif line.startswith("[ RUN "):
                case = Case(program, line.split()[-1], symbols=set(start.symbols))
                began = time.monotonic()
            elif line.startswith("[       OK ]"):
                case.cost += time.monotonic() - began
                cases.append(case)
            else:
                remarks.append(line)
    if process.returncode not in (0, TIMED_OUT):
        print(f"{program.name} failed:\n{''.join(remarks)}")
    return cases
