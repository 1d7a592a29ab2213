"""Velocity fields: their grid, scales, files and one-point statistics, and a channel simulator."""
