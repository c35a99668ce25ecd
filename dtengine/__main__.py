"""`python -m dtengine` is the `dtengine` command."""

from dtengine.cli.main import main

raise SystemExit(main())
