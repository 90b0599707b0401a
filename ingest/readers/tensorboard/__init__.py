"""TensorBoard's event files and exports."""
