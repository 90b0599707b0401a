"""The clauses of a query's `note` that a caption, a figure or a report should repeat."""

from warehouse.outputs.render.rows import Row


def cautions(row: Row) -> list[str]:
    """A restart loses nothing, and the size of what could be detected changes no number."""
    clauses = (row["note"] or "").split("; ")
    return [clause for clause in clauses if clause and not _is_only_restart(clause) and "could detect" not in clause]


def _is_only_restart(clause: str) -> bool:
    return clause.endswith(" restarted") and not clause.endswith(", restarted")
