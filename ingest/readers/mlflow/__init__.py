"""MLflow's folders and databases."""
