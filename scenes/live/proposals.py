"""The groups that were proposed for a scene's loose strokes, remembered so that undo and redo bring them back exactly.

A stroke keeps its group while it is erased, undone or part of an object. When a new stroke moves older ones to other
groups, that holds only as long as the new stroke is not undone.
"""

import numpy as np
from numpy.typing import NDArray

from recognition.grouping.grouper import NEW

Integers = NDArray[np.intp]
STROKE, CAUSE, GROUP = range(3)


class Proposals:
    """A log of rows: a stroke, the new stroke that caused the row, and a group. Strokes go by their drawing order."""

    def __init__(self, data: bytes | memoryview = b"") -> None:
        self._log = np.frombuffer(data, "<i4").reshape(-1, 3)

    def __bytes__(self) -> bytes:
        return self._log.astype("<i4").tobytes()

    def groups(self, undone: NDArray[np.bool_]) -> Integers:
        """Each stroke's group, or `NEW` if it has never had one."""
        log = self._log[self._log[:, :GROUP].max(1, initial=0) < len(undone)]
        log = log[~undone[log[:, CAUSE]] | (log[:, CAUSE] == log[:, STROKE])]
        groups = np.full(len(undone), NEW)
        groups[log[:, STROKE]] = log[:, GROUP]  # a stroke's last row wins
        return groups

    def record(self, strokes: Integers, before: Integers, after: Integers) -> Integers:
        """Notes what the grouper made of `strokes`, and returns their groups.

        The grouper numbers anew every group that it reconsiders. Such a group takes back its first stroke's number
        where that is free, so that its hidden strokes still belong to it.
        """
        groups, unused = after.copy(), int(self._log[:, GROUP].max(initial=NEW)) + 1
        renumbered = after > before.max()
        taken = {NEW, *after[~renumbered].tolist()}
        for number in dict.fromkeys(after[renumbered].tolist()):
            members = after == number
            group = int(before[members.argmax()])
            if group in taken:
                group, unused = unused, unused + 1
            taken.add(group)
            groups[members] = group
        is_new = before == NEW
        causes = np.where(is_new, strokes, strokes[is_new.argmax()])
        self._log = np.concatenate([self._log, np.column_stack([strokes, causes, groups])[groups != before]])
        return groups
