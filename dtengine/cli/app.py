"""`dtengine app`, which becomes a Streamlit server that only this computer can reach."""

import runpy
import sys
from argparse import Namespace
from pathlib import Path

from dtengine.runtime import first_table
from dtengine.runtime.first_table import FirstTable


def run(arguments: Namespace) -> None:
    package = Path(__file__).resolve().parents[1]
    # A wheel carries the page inside the package; a checkout keeps it beside it. In both,
    # Streamlit finds the theme in the .streamlit folder next to the page.
    folder = package / "dashboard" if (package / "dashboard").is_dir() else package.parent
    sys.argv = ["streamlit", "run", str(folder / "streamlit_app.py")]
    sys.argv += ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    if arguments.file:
        first_table.given = _read(arguments.file)
        # Or a web site could point its own name at this computer, and then read the table.
        sys.argv += ["--server.allowedHosts=127.0.0.1", "--server.allowedHosts=localhost"]
    if arguments.port:
        sys.argv.append(f"--server.port={arguments.port}")
    if arguments.no_browser:
        sys.argv.append("--server.headless=true")
    runpy.run_module("streamlit", run_name="__main__")


def _read(file: str) -> FirstTable:
    """Read before the server starts, so that a wrong name is an error in the terminal."""
    from dtengine.cli import reading  # without a file, the server need not wait for pandas
    from dtengine.tables import limits

    if reading.is_example(file):
        return FirstTable(file, content=None)
    content = reading.read_bytes(file)
    limits.check_bytes(len(content))
    return FirstTable(reading.title_of(file), content)
