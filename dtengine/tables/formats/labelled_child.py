"""The child process that reads an SPSS or Stata file. Its output is like `workbook_child`'s.

Values come out as they are stored: codes without their labels, and dates as numbers. Text is read
as Latin-1, which has one character for each byte, so that the parent can choose the encoding.
"""

import codecs
import io
import json
import re
import sys
from functools import partial
from typing import Any

import pyreadstat
from workbook_child import as_text, cap_memory, write_rows

ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def describe(name: str, about: Any) -> dict[str, Any]:
    """The fields of a `Variable`. A code that is declared missing has no use for its label."""
    ranges = about.missing_ranges.get(name, ())
    labels = {
        code: label
        for code, label in about.variable_value_labels.get(name, {}).items()
        if not any(each["lo"] <= code <= each["hi"] for each in ranges)
    }
    # Stata labels its missing values .a to .z under their letters.
    is_text = about.readstat_variable_types[name] == "string"
    codes = sorted(code for code in labels if isinstance(code, str) == is_text)
    return {
        "name": name,
        "label": about.column_names_to_labels[name] or "",
        "format": about.original_variable_types[name] or "",
        "is_text": is_text,
        "is_ordinal": about.variable_measure[name] == "ordinal",
        "value_labels": {as_text(code): labels[code] or "" for code in codes},
    }


if __name__ == "__main__":
    kind, memory, most_bytes, _most_cells = json.loads(sys.argv[1])
    cap_memory(memory)
    data = sys.stdin.buffer.read()
    if data.startswith(b"<") and b"</stata_dta>" not in data:
        sys.exit("cut off")  # pyreadstat would give the codes without their labels
    # pyreadstat decodes Stata's long strings (strL) as UTF-8, whatever it is told, and has no
    # option for errors. This keeps the bytes of any other encoding.
    codecs.register_error("strict", codecs.lookup_error("surrogateescape"))
    read = partial(
        getattr(pyreadstat, "read_" + kind),
        encoding="ISO-8859-1",
        disable_datetime_conversion=True,
        output_format="dict",
    )
    columns, about = read(io.BytesIO(data))
    if kind == "sav":  # only this call reports which codes are declared missing
        about = read(io.BytesIO(data), user_missing=True, metadataonly=True)[1]
    variables = [describe(name, about) for name in columns]
    for variable in variables:
        cells = columns[name := variable["name"]]
        if variable["is_text"] and about.variable_storage_width[name] == 0:  # a strL
            variable["is_decoded"] = not any(ESCAPED_BYTE.search(cell or "") for cell in cells)
            if not variable["is_decoded"]:
                stored = ((cell or "").encode(errors="surrogateescape") for cell in cells)
                columns[name] = [cell.decode("latin-1") for cell in stored]
    rows = ([*map(as_text, row)] for row in zip(*columns.values(), strict=True))
    write_rows(enumerate(rows), most_bytes)
    print(json.dumps({"variables": variables}), end="")
