"""`./x bench` and `./x demo`. docs/performance.md gives the method."""
