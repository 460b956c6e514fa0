"""What all plans share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn

from ._report import Report
from ._session import Session

if TYPE_CHECKING:
    from typing_extensions import Self

# Of analysis and the like, whose work is not known beforehand: a guess at operations per entry.
WORK_PER_ENTRY = 1000


class Plan:
    """Holds memory on its device until it is closed or collected. Threads take turns at it."""

    _session: Session

    @property
    def report(self) -> Report:
        """Of the latest call."""
        return self._session.report or self._session.run(lambda: None)[1]

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # Closing would wait for interrupted work, which frees the plan by itself once it ends.
        if kind is None or not self._session.is_busy():
            self.close()

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be pickled or copied; make a new one")
