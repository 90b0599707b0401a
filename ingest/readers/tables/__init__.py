"""What a table's columns mean, and which run each row belongs to. `parsing/` has already dealt with its syntax."""
