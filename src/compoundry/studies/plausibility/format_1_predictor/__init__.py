"""Applies the Gaussian process that a format-1 model stores as its plausibility predictor. Nothing here trains."""
