"""Just enough of Matrix Market and .npy to make inputs and read outputs. Matrices are row lists."""

import struct


def _field(rows):
    return "complex" if any(isinstance(value, complex) for row in rows for value in row) else "real"


def _spell(value, field):
    return f"{value.real!r} {value.imag!r}" if field == "complex" else repr(value)


def _number(words):
    return complex(*map(float, words)) if len(words) == 2 else float(words[0])


def _split(text):
    """A file's symmetry, its sizes, and the words of each further line."""
    banner, *lines = text.splitlines()
    sizes, *entries = [line.split() for line in lines if not line.startswith("%")]
    return banner.split()[-1], [int(size) for size in sizes], entries


def coordinate_text(rows, symmetry="general", base=1):
    field = _field(rows)
    entries = [
        f"{i + base} {j + base} {_spell(value, field)}\n"
        for i, row in enumerate(rows)
        for j, value in enumerate(row)
        if value != 0 and (j <= i or symmetry == "general")
    ]
    sizes = f"{len(rows)} {len(rows[0])} {len(entries)}\n"
    return f"%%MatrixMarket matrix coordinate {field} {symmetry}\n{sizes}{''.join(entries)}"


def array_text(rows):
    field = _field(rows)
    values = "".join(f"{_spell(value, field)}\n" for column in transposed(rows) for value in column)
    return f"%%MatrixMarket matrix array {field} general\n{len(rows)} {len(rows[0])}\n{values}"


def parse_coordinate(text):
    """The symmetry, and the matrix with its mirror image filled in."""
    symmetry, (height, width, _), entries = _split(text)
    rows = [[0.0] * width for _ in range(height)]
    for i, j, *words in entries:
        rows[int(i) - 1][int(j) - 1] = _number(words)
        if symmetry == "symmetric":
            rows[int(j) - 1][int(i) - 1] = _number(words)
    return symmetry, rows


def parse_array(text):
    _, (height, _), entries = _split(text)
    return [[_number(words) for words in entries[row::height]] for row in range(height)]


def single_npy(rows):
    header = {"descr": "<f4", "fortran_order": False, "shape": (len(rows), len(rows[0]))}
    values = [value for row in rows for value in row]
    padded = f"{header!r:117}\n".encode()
    return b"\x93NUMPY\x01\x00" + struct.pack(f"<H118s{len(values)}f", len(padded), padded, *values)


def transposed(rows):
    return [list(column) for column in zip(*rows, strict=True)]


def product(left, right):
    return [
        [sum(a * b for a, b in zip(row, column, strict=True)) for column in transposed(right)]
        for row in left
    ]
