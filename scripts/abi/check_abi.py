"""Compares the public interface with its record, or renews the record. See docs/building.md."""

import argparse
import os
import shlex
import sys
from pathlib import Path

from describe_abi import Facts, Interface, describe

HEADING = "# The public interface on 64-bit Linux. `make abi` writes this file.\n"
MPI = "mpi "  # starts the facts that hold for liblinrail_mpi alone
# The library allocates these, and gives out a pointer to each, so they grow without a struct_size.
OWNED_BY_LIBRARY = {"linrail_figure", "linrail_stage"}


def read_record(path: Path) -> Facts:
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    return dict(line.split(": ", 1) for line in lines)


def write_record(path: Path, facts: Facts) -> None:
    path.write_text(HEADING + "".join(f"{key}: {value}\n" for key, value in facts.items()))


def describe_build(include: Path, library: Path, mpi_library: Path | None) -> Interface:
    def compiler(variable: str, default: str) -> list[str]:
        return [*shlex.split(os.environ.get(variable) or default), f"-I{include}"]

    headers = sorted(include.glob("linrail/*.h"))
    plain_headers = [header for header in headers if header.name != "mpi.h"]
    interface = describe(compiler("CC", "cc"), plain_headers, library)
    if mpi_library:
        mpi = describe(compiler("MPICC", "mpicc"), headers, mpi_library)
        interface.facts |= {MPI + k: v for k, v in mpi.facts.items() if k not in interface.facts}
        interface.faults += [fault for fault in mpi.faults if fault not in interface.faults]
    return interface


def is_growth(key: str, old: Facts, new: Facts) -> bool:
    """Whether a changed fact is harmless, given that no other field of its struct has moved."""
    kind, name = key.removeprefix(MPI).split(" ", 1)
    if key not in new:
        return kind == "field" and name.split(".")[1].startswith("reserved")
    has_size = key.replace("struct ", "field ") + ".struct_size" in old
    may_grow = kind == "struct" and (has_size or name in OWNED_BY_LIBRARY)
    return may_grow and int(new[key].split()[0]) > int(old[key].split()[0])


def find_breaks(old: Facts, new: Facts) -> list[str]:
    return [
        f"{key} was `{value}` and is " + (f"now `{new[key]}`" if key in new else "gone")
        for key, value in old.items()
        if new.get(key) != value and not is_growth(key, old, new)
    ]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("include", type=Path, help="the folder that holds linrail/")
    parser.add_argument("record", type=Path)
    parser.add_argument("--library", type=Path, required=True)
    parser.add_argument("--mpi-library", type=Path, help="without it, MPI's part is left as it is")
    parser.add_argument("--renew", action="store_true", help="record additions")
    parser.add_argument("--allow-breaks", action="store_true", help="with --renew: and breaks")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    interface = describe_build(arguments.include, arguments.library, arguments.mpi_library)
    old = read_record(arguments.record)
    new = interface.facts
    if not arguments.mpi_library:
        new |= {key: value for key, value in old.items() if key.startswith(MPI)}

    breaks = interface.faults + ([] if arguments.allow_breaks else find_breaks(old, new))
    if breaks:
        sys.exit("\n  ".join(["The public interface is broken:", *breaks]))
    if arguments.renew:
        write_record(arguments.record, new)
    elif new != old:
        additions = [f"{key}: {value}" for key, value in new.items() if old.get(key) != value]
        sys.exit("\n  ".join(["The interface has grown. Record it with `make abi`:", *additions]))
    print(f"{arguments.record} holds the interface, in {len(new)} lines.")


if __name__ == "__main__":
    main()
