"""An experiment's `meta.yaml` in MLflow's file store. It is read with each of its runs, and lands nothing alone."""

from warehouse.ingest.reader import Reader
from warehouse.ingest.source import Source


def recognises(source: Source) -> bool:
    return source.name == "meta.yaml" and all(key in source.head for key in (b"artifact_location:", b"experiment_id:"))


READER = Reader("mlflow_experiment", recognises, lambda source, facts: None, order=20)
