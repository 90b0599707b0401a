"""Weights & Biases: run folders and exports."""
