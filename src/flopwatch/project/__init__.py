"""asv as a library: configuration, environments, builds and discovery."""
