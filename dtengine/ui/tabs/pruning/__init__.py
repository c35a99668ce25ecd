"""The Pruning tab. `pruning_tab.show` draws it."""
