"""The other files that SwanLab keeps in a run's folder. The run's log is read in their place."""

import re

from warehouse.ingest.reader import Reader
from warehouse.ingest.readers.swanlab.run_file import FILE_NAME
from warehouse.ingest.source import Source

# W&B names its folders alike, so the log must be there too.
_SIDE_FILE = re.compile(
    r"(.*/run-\d{8}_\d{6}-[^/]+)/"
    r"(?:files/(?:config\.yaml|conda\.yaml|swanlab-metadata\.json)|(?:debug|console|media|logs/\d+)/.+)"
)


def recognises(source: Source) -> bool:
    side_file = _SIDE_FILE.fullmatch(source.path)
    return side_file is not None and any(map(FILE_NAME.match, source.access.names_in(side_file[1])))


READER = Reader("swanlab_side_file", recognises, lambda source, facts: None, order=9)
