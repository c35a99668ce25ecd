"""Python source: a model as a module of its own (`python`), or the code to refit it (`snippet`)."""
