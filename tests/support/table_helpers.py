"""Short ways to land a table and to say what it gave."""

from helpers import Landed


def land(folder, content, name="metrics.csv", **columns):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Landed(path, columns=columns)


def runs(landed, *fields):
    return [tuple(log[field] for field in fields or ("arm", "seed")) for log in landed.logs]


def curves(landed, log=0):
    keys = {series["series_number"]: series["key"] for series in landed.rows("series") if series["log_number"] == log}
    found = {key: [] for key in keys.values()}
    for point in landed.rows("points"):
        if point["series_number"] in keys:
            found[keys[point["series_number"]]].append((point["step"], point["value"]))
    return found


def causes(landed):
    return " | ".join(f"{issue['line']}: {issue['cause']}" for issue in landed.issues)


def stated(landed):
    """All that landed, less where in the file it stood."""
    tables = ("logs", "series", "points", "config", "checkpoints", "stages")
    return {
        table: [repr({key: value for key, value in row.items() if "line" not in key}) for row in landed.rows(table)]
        for table in tables
    }
