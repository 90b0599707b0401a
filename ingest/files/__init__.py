"""Finding files and reaching their bytes, on a disk or by URL."""
