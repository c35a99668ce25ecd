from dtengine.runtime import compiled

# Tests share a process, and would leave the compiler at work in the background.
compiled.MOST_UNCOMPILED_SECONDS = 0
