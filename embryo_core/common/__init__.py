"""What every layer needs: errors, limits, paths, files, progress and the parallel map."""
