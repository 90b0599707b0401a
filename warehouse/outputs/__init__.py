"""The forms that an answer can take: text, tables, figures, a report, and copies for other tools."""
