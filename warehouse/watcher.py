"""How an ingest or a build tells its caller what is happening."""

from typing import TYPE_CHECKING

from warehouse.ingest.jobs.report import Problem, Report

if TYPE_CHECKING:
    from warehouse.query.result import Result


class Watcher:
    """Hears how the work is going. This one says nothing; the command line's prints."""

    def note(self, text: str) -> None: ...

    def progress(self, done_bytes: int, total_bytes: int) -> None: ...

    def landed(self, report: Report) -> None: ...

    def built(self, findings: list[Problem], contents: dict[str, int]) -> None: ...

    def previewed(self, sources: "Result") -> None: ...
