"""Runs compute-sanitizer on a sample of every kernel: the cheapest test cases that launch them all.

It fails if a tool objects, or if a kernel goes unchecked. Programs run one at a time, since those
that share a GPU wait for their turn at every synchronization.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

from census import ON_GPU, TIMED_OUT, kernels_by_symbol, passed_cases, programs_in

SECONDS_FOR_A_START = 0.5
MOST_ROUNDS = 3
# Their threads wait for each other's volatile words in shared memory, which racecheck calls a race.
POLLING = ("rank_block", "solve_chunk<")
FINDING = re.compile(r"(?m)^=====.* at .*0x")  # each names its place in a kernel


def cheap_cover(cases, kernel_of, wanted):
    """Greedy set cover. Gives cases, each with the symbols that it is there to check."""
    wanted = set(wanted)

    def symbols_of(case):
        return {symbol for symbol in case.symbols if kernel_of.get(symbol) in wanted}

    def worth(case):
        return len(symbols_of(case)) / (SECONDS_FOR_A_START + case.cost)

    cover = []
    while worth(best := max(cases, key=worth)) > 0:
        cover.append((best, symbols_of(best)))
        wanted -= {kernel_of[symbol] for symbol in symbols_of(best)}
    return cover


def sanitize(tool, case, symbols, seconds):
    # Tests provoke failures of CUDA's calls, and check what Linrail makes of them.
    command = ["timeout", str(seconds), "compute-sanitizer", "--tool", tool]
    command += ["--error-exitcode", "1", "--print-limit", "5", "--report-api-errors", "no"]
    for symbol in symbols:
        command += ["--kernel-name", f"kne={symbol}"]
    return subprocess.run(
        [*command, case.program],
        env=os.environ | ON_GPU | {"LINRAIL_TEST_CASE": case.name},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )


def is_clean_under(tool, cases, kernel_of, seconds):
    """A case that takes too long gives way to others."""
    if tool == "racecheck":
        kernel_of = {key: name for key, name in kernel_of.items() if not name.startswith(POLLING)}
    unchecked = set(kernel_of.values())
    checked_symbols = set()
    objections = 0
    for _ in range(MOST_ROUNDS):
        for case, symbols in cheap_cover(cases, kernel_of, unchecked):
            ended = sanitize(tool, case, symbols, seconds)
            cases = [other for other in cases if other is not case]
            if ended.returncode == TIMED_OUT and not FINDING.search(ended.stdout):
                print(f"{tool}: {case} took too long")
                continue
            if ended.returncode != 0 or f"OK ] {case.name}" not in ended.stdout:
                print(f"{tool}: {case} FAILED\n{ended.stdout}")
                objections += 1
            checked_symbols |= symbols
        unchecked -= {kernel_of[symbol] for symbol in checked_symbols}
    kernels = len(set(kernel_of.values()))
    print(
        f"{tool}: {objections} failed runs; checked {kernels - len(unchecked)} of {kernels} "
        f"kernels, in {len(checked_symbols)} of their {len(kernel_of)} instances",
        *sorted(unchecked),
        sep="\n  not checked: ",
    )
    return objections == 0 and not unchecked


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with CUDA and the tests")
    parser.add_argument("--tools", default="memcheck,synccheck,racecheck")
    parser.add_argument("--seconds", type=int, default=60, help="the most for one program's run")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    build = options.build.resolve()
    kernel_of = kernels_by_symbol(build / "lib/liblinrail_cuda.so")
    if not any(case.symbols for case in passed_cases(build / "tests/knn.graph", options.seconds)):
        sys.exit("No launch was seen. This needs a GPU, and CUPTI for tests/liblaunch_log.so.")
    programs = programs_in(build / "tests")
    cases = [case for program in programs for case in passed_cases(program, options.seconds)]
    tools = options.tools.split(",")
    verdicts = [is_clean_under(tool, cases, kernel_of, options.seconds) for tool in tools]
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
