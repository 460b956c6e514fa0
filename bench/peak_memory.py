"""Runs a command, and then prints its peak resident bytes on a line of their own.

Linux starts a child's peak at its parent's, so the parent must be as small as this script.
"""

import resource
import subprocess
import sys

if __name__ == "__main__":
    status = subprocess.call(sys.argv[1:])
    print(f"\n{1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss}")
    sys.exit(status)
