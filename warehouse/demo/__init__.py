"""A simulated study, written in the real file formats."""
