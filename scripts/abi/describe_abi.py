"""What a compiler makes of the public headers, as facts such as `constant LINRAIL_OK: 0`."""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from debug_info import KEYWORDS, Entry, output_of, read_entries, size_of, spell

Facts = dict[str, str]
PROBE = "probe_"


@dataclass
class Interface:
    facts: Facts = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)  # wrong whatever the record says


def exported_names(library: Path) -> set[str]:
    listing = output_of("nm", "--dynamic", "--defined-only", "--format=posix", library)
    return {line.split()[0] for line in listing.splitlines()}


def struct_facts(struct: Entry) -> Iterator[tuple[str, str]]:
    yield f"struct {struct.name}", f"{size_of(struct)} bytes"
    for member in struct.children:
        place = f"{size_of(member.type)} bytes at {member.number('data_member_location')}"
        yield f"field {struct.name}.{member.name}", f"{spell(member.type)}, {place}"


def enum_facts(enum: Entry) -> Iterator[tuple[str, str]]:
    if enum.name:
        yield f"enum {enum.name}", f"{size_of(enum)} bytes"
    for constant in enum.children:
        value = constant.number("const_value")
        yield f"constant {constant.name}", f"{value} in {enum.name or 'no named type'}"


def layout_faults(struct: Entry) -> Iterator[str]:
    if struct.tag == "union_type" or any("bit_size" in m.attributes for m in struct.children):
        yield f"{struct.name} is a union or has bit-fields, which the record cannot hold"
    elif padding := size_of(struct) - sum(size_of(member.type) for member in struct.children):
        yield f"struct {struct.name} has {padding} bytes of implicit padding"


def is_public(entry: Entry) -> bool:
    if entry.tag == "enumeration_type":
        return entry.children[0].name.startswith("LINRAIL_")
    return entry.name.startswith("linrail_")


def add_type(interface: Interface, entry: Entry) -> None:
    if entry.tag == "enumeration_type":
        interface.facts.update(enum_facts(entry))
    elif entry.tag in KEYWORDS and entry.children:
        interface.facts.update(struct_facts(entry))
        interface.faults += layout_faults(entry)
    elif entry.tag == "typedef":
        interface.facts[f"typedef {entry.name}"] = spell(entry.type)
        if entry.type and entry.type.tag in KEYWORDS and not entry.type.name:
            interface.faults.append(f"{entry.name} needs a tag, or its layout goes unrecorded")


def describe(compiler: list[str], headers: list[Path], library: Path) -> Interface:
    includes = "".join(f'#include "{header.resolve()}"\n' for header in headers)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "probe.c")
        source.write_text(includes)
        text = output_of(*compiler, "-E", "-P", "-dD", source)
        declared = set(re.findall(r"\b(linrail_\w+)\s*\((?!\*)", text))
        # A declaration leaves no trace in an object file, but a pointer to its type does.
        probes = "".join(f"__typeof__({name}) *{PROBE}{name};\n" for name in sorted(declared))
        source.write_text(includes + probes)
        object_file = source.with_suffix(".o")
        debug = ["-gdwarf-4", "-fno-eliminate-unused-debug-types"]
        output_of(*compiler, *debug, "-c", source, "-o", object_file)
        entries = read_entries(object_file)

    interface = Interface()
    for name, value in re.findall(r"^#define (LINRAIL_\S+) +(\S.*)$", text, re.MULTILINE):
        interface.facts[f"macro {name}"] = value.strip()
    for entry in sorted(entries, key=lambda entry: entry.name):
        if entry.name.startswith(PROBE) and entry.type:
            interface.facts[f"function {entry.name.removeprefix(PROBE)}"] = spell(entry.type.type)
        elif is_public(entry):
            add_type(interface, entry)
    exported = exported_names(library)
    for name in sorted(declared ^ exported):
        fault = "declared but not exported" if name in declared else "exported but not declared"
        interface.faults.append(f"{name} is {fault} by {library.name}")
    return interface
