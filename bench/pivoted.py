"""The job `pivoted`: what `direct` measures, on the problems that need L D L^T or LU."""

from argparse import Namespace

import direct

run = direct.run


def default_problems(_settings: Namespace) -> list[str]:
    return ["kkt-400", "convection-64", "helmholtz-700"]
