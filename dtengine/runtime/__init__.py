"""Services that every other package uses: errors, translation, progress, threads and caches.

Nothing here knows about trees. `compiled` is how the hot loops are compiled with numba.
"""
