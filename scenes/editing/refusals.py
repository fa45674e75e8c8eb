"""Remembers which edits were refused, so that a repeat whose refusal was lost on the way is not acknowledged.

A client's record in `Scene.clients` has its last `seq`, the `runs` of refused numbers as [first, last], and under
`refused` the last few reasons. Once a scene holds too many runs, a client that is refused is `barred`: all its later
edits are refused too, which only lengthens its last run.
"""

from typing import Any

from ink import limits
from scenes.editing.reasons import Reason

Record = dict[str, Any]

REASONS_KEPT = 8


def remember(clients: dict[str, Record], record: Record, reason: Reason) -> None:
    """The record's last edit was refused."""
    seq, runs = record["seq"], _runs(record)
    if runs and runs[-1][1] == seq - 1:
        runs[-1][1] = seq
    else:
        if sum(len(_runs(other)) for other in clients.values()) >= limits.REFUSALS_PER_SCENE:
            record["barred"] = True
        runs.append([seq, seq])
    reasons = sorted([*record.get("refused", {}).items(), (str(seq), reason)], key=lambda pair: int(pair[0]))
    record.update(runs=runs, refused=dict(reasons[-REASONS_KEPT:]))


def reason_for(record: Record, seq: int) -> Reason | None:
    if any(first <= seq <= last for first, last in _runs(record)):
        kept = record["refused"].get(str(seq), "This edit was refused before.")
        return Reason(kept) if isinstance(kept, str) else Reason(*kept)  # version 0.1.0 kept only the text
    return None


def _runs(record: Record) -> list[list[int]]:
    """Records from version 0.1.0 have only their last 100 reasons, so before those nothing can be vouched for."""
    if "runs" in record:
        return record["runs"]
    runs = sorted([int(seq), int(seq)] for seq in record.get("refused", ()))
    if len(runs) >= 100:
        runs[0][0] = 1
    return runs
