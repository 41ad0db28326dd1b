"""What every other package builds on: errors, paths, storage and its migrations, the registry and workers."""
