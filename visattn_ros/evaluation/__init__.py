"""Scoring attention against labels, fixations and detectors, and reporting on it."""
