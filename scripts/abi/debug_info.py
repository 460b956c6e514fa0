"""The types in an object file's DWARF, as readelf lists them."""

import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

ENTRY = re.compile(r"\s*<(\d+)><(\w+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)")
# A value may follow a remark on how it is stored, such as "(indirect string, offset: 0x2a): ".
ATTRIBUTE = re.compile(r"\s*<\w+>\s+DW_AT_(\w+)\s*: (?:\(.*?\): )?(.*)")
KEYWORDS = {"structure_type": "struct", "union_type": "union", "enumeration_type": "enum"}
SUFFIXES = {"pointer_type": "*", "const_type": "const", "volatile_type": "volatile"}


@dataclass
class Entry:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Entry"] = field(default_factory=list)
    type: "Entry | None" = None

    @property
    def name(self) -> str:
        return self.attributes.get("name", "")

    def number(self, attribute: str) -> int:
        return int(self.attributes.get(attribute, "0"), 0)


def output_of(*command: str | Path) -> str:
    environment = os.environ | {"LC_ALL": "C"}
    return subprocess.check_output(command, env=environment, text=True)


def read_entries(object_file: Path) -> list[Entry]:
    """Everything at the top level of the file's one compilation unit."""
    by_offset: dict[int, Entry] = {}
    path: list[Entry] = []
    for line in output_of("readelf", "--debug-dump=info", object_file).splitlines():
        if match := ENTRY.match(line):
            entry = by_offset[int(match[2], 16)] = Entry(match[3])
            del path[int(match[1]) :]
            if path:
                path[-1].children.append(entry)
            path.append(entry)
        elif match := ATTRIBUTE.match(line):
            path[-1].attributes[match[1]] = match[2].strip()
    for entry in by_offset.values():
        if reference := re.search(r"<(0x\w+)>", entry.attributes.get("type", "")):
            entry.type = by_offset[int(reference[1], 16)]
    return path[0].children


def element_count(array: Entry) -> int:
    count = 1
    for extent in array.children:
        count *= extent.number("count") or extent.number("upper_bound") + 1
    return count


def size_of(entry: Entry | None) -> int:
    if entry is None:
        return 0
    if "byte_size" in entry.attributes:
        return entry.number("byte_size")
    if entry.tag == "pointer_type":
        return 8
    return size_of(entry.type) * (element_count(entry) if entry.tag == "array_type" else 1)


def spell(entry: Entry | None) -> str:
    """A type, read from right to left: `char const *`. Typedefs keep their names."""
    if entry is None:
        return "void"
    if entry.tag in KEYWORDS:
        return f"{KEYWORDS[entry.tag]} {entry.name}"
    if entry.tag in SUFFIXES:
        return f"{spell(entry.type)} {SUFFIXES[entry.tag]}"
    if entry.tag == "array_type":
        return f"{spell(entry.type)} [{element_count(entry)}]"
    if entry.tag == "subroutine_type":
        parameters = [spell(child.type) if child.type else "..." for child in entry.children]
        return f"{spell(entry.type)} ({', '.join(parameters)})"
    return entry.name or spell(entry.type)
