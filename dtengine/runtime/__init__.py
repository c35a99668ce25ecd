"""What every part needs: errors, language, progress, threads, compiling and caches."""
