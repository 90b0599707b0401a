from typing import Any

from numpy.typing import NDArray

def scan(text: bytes | bytearray, start: int, end: int, kind: str, out: NDArray[Any], /) -> tuple[int, int] | None:
    """Parse the array whose first item is at `start` into `out`: its length, and where it ends. None if unsure.

    `kind` is NumPy's letter for the type of `out`: `f` (float32), `i` (int32) or `b` (bool).
    """
