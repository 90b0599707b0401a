"""What trainers leave in their output folders: states, configs and checkpoints."""
