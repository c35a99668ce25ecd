"""One grower for every algorithm: from an encoded dataset to an unpruned tree."""
