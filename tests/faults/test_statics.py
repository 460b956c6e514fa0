"""The library keeps its state in contexts, since a writable static would be shared by all of them.

Usage: test_statics.py NM LIBRARY
"""

import re
import subprocess
import sys

ALLOWED = [
    "forked",  # written by a new child, while it has one thread
    "library_folder",  # written when the library is loaded
    "powers_of_ten",  # likewise
    "lock",  # of OpenBLAS's number of threads, which is the whole process's
    "users",  # under that lock
    "callers_threads",  # likewise
]

# The loader makes .data.rel.ro constant once it has filled in the addresses there.
WRITABLE_SECTION = re.compile(r"\*COM\*|\.[ls]?(bss|data)(?!\.rel\.ro)")
COMPILERS_OWN = (".", "_")  # such as the locks of OpenMP's critical sections


def writable_statics(nm, library):
    listing = subprocess.check_output([nm, "--format=sysv", library], text=True)
    rows = [[cell.strip() for cell in line.split("|")] for line in listing.splitlines()]
    names = [row[0] for row in rows if len(row) > 1 and WRITABLE_SECTION.match(row[-1])]
    return [name for name in names if not name.startswith(COMPILERS_OWN)]


if __name__ == "__main__":
    found = sorted(writable_statics(*sys.argv[1:]))
    if found != sorted(ALLOWED):
        sys.exit(f"The writable statics are {found}, and must be {sorted(ALLOWED)}.")
