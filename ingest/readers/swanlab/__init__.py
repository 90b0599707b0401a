"""SwanLab: the log in each run's folder, and the files beside it."""
