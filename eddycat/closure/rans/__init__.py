"""Turbulence models, and the solvers for the channel and the duct. Arrays in, arrays out."""
