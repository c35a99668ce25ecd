"""How well a model does: its metrics, segments, gains, feature importance and stability."""
