import pytest

from dtengine.learn.grow import rounds


@pytest.fixture
def shard_counts(monkeypatch):
    """Gives even a small table eight shards, and lists the numbers that the fits got."""
    counts, put_into_shards = [], rounds.put_into_shards

    def note(level, n_shards, n_earlier):
        counts.append(n_shards)
        put_into_shards(level, n_shards, n_earlier)

    monkeypatch.setattr("dtengine.learn.grow.shards.layout.FEWEST_ROWS", 1)
    monkeypatch.setattr("dtengine.learn.grow.shards.layout.ROWS_PER_BIN", 0)
    monkeypatch.setattr(rounds, "put_into_shards", note)
    return counts
