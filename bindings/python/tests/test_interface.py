"""The package against the C headers, and the manual against the package."""

import ctypes
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from linrail import _cells, _direct, _knn, _krylov, _pca, _qr, _structs
from linrail._library import lib

ROOT = Path(__file__).parents[3]
EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)


def layout_assertions(struct):
    name = "linrail" + re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), struct.__name__)
    yield f"sizeof({name}) >= {ctypes.sizeof(struct)}"
    for field, kind in struct._fields_:
        yield f"offsetof({name}, {field}) == {getattr(struct, field).offset}"
        yield f"sizeof((({name} *)0)->{field}) == {ctypes.sizeof(kind)}"


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_structs_match_the_headers():
    structs = _structs.Struct.__subclasses__()
    assert structs
    lines = [f'_Static_assert({a}, "{a}");' for s in structs for a in layout_assertions(s)]
    source = "\n".join(["#include <linrail/linrail.h>", *lines])
    command = ["cc", "-fsyntax-only", f"-I{ROOT}/include", "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)


CHOICES = {
    "direct_method": _direct._METHODS,
    "ordering": _direct._ORDERINGS,
    "pivoting": _direct._PIVOTINGS,
    "precision": _direct._PRECISIONS,
    "krylov_method": _krylov._METHODS,
    "preconditioner": _krylov._PRECONDITIONERS,
    "qr_method": _qr._METHODS,
    "pca_method": _pca._METHODS,
    "metric": _knn._METRICS,
    "recipe": _cells._RECIPES,
    "gene_score": _cells._GENE_SCORES,
}


@pytest.mark.parametrize("enumeration", CHOICES)
def test_choices_have_the_cores_numbers(enumeration):
    name_of = lib[f"linrail_{enumeration}_name"]
    name_of.restype = ctypes.c_char_p
    ours = {code: name for code, name in enumerate(CHOICES[enumeration]) if isinstance(name, str)}
    assert ours == {code: name_of(code).decode() for code in ours}


@pytest.mark.parametrize("number", range(len(EXAMPLES)))
def test_examples(number, request):
    """Each follows the first."""
    example = EXAMPLES[number]
    if "cupy" in example or "cuda" in example:
        request.getfixturevalue("gpu")
    for module in re.findall(r"^(?:import|from) (\w+)", example, re.MULTILINE):
        pytest.importorskip(module)
    exec(EXAMPLES[0] + example if number else example, {})
