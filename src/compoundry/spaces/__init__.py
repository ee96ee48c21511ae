"""Semantic spaces: arrays in, arrays out."""
