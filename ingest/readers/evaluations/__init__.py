"""The results of evaluation harnesses."""
