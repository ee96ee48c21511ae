"""One module per benchmark, each with `compare(options: harness.Options) -> harness.Comparison`."""
