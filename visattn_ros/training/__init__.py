"""Fitting models. Needs the `train` extra; only the `network` features need PyTorch."""
