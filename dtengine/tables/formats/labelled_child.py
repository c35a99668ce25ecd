"""The script that hands a file to pyreadstat. It answers as the one for workbooks does."""

import io
import json
import sys

import pyreadstat
from workbook_child import as_text, cap_memory, write_rows

if __name__ == "__main__":
    kind, memory, most_bytes, _most_cells = json.loads(sys.argv[1])
    cap_memory(memory)
    data = sys.stdin.buffer.read()
    if data.startswith(b"<") and b"</stata_dta>" not in data:
        sys.exit("cut off")  # pyreadstat would give the codes without their labels
    columns, about = getattr(pyreadstat, "read_" + kind)(io.BytesIO(data), output_format="dict")
    partly = {}
    for name, labels in about.variable_value_labels.items():
        codes = set(columns[name]) - {None, ""}
        if codes <= labels.keys():
            columns[name] = map(labels.get, columns[name])
        elif labelled := codes & labels.keys():
            partly[name] = as_text(max(labelled)), labels[max(labelled)]
    rows = ([*map(as_text, row)] for row in zip(*columns.values(), strict=True))
    write_rows(enumerate(rows), most_bytes)
    print(json.dumps({"names": list(columns), "partly_labelled": partly}), end="")
