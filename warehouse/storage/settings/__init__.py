"""The user's `warehouse.toml`: read, checked, extended by flags, and handed to dbt as rows."""
