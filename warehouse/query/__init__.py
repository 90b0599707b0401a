"""Canned questions and free SQL: from a `.sql` file and its flags to a result."""
