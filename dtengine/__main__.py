"""`python -m dtengine` is the `dtengine` command."""

from dtengine.cli import main

raise SystemExit(main())
