"""The lake on disk: its tables, its manifest, and how files are written into it."""
