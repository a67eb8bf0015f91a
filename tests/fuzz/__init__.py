"""Differential fuzzing: random queries on the real engine against the reference engine."""
