"""The questions that a study asks, and which answers are right."""

import math
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from studies.design.numbers import read_number, read_range
from studies.models import Protocol, Study

ANSWER_LENGTH = 2000
QUESTION_LENGTH = 500
SCALE_POINTS = 11


@dataclass(frozen=True)
class Question:
    """An item of `Protocol.questions`, which holds the text, the choices and whatever is not the default."""

    text: str
    choices: list[str] = field(default_factory=list)
    kind: Literal["", "number", "scale"] = ""
    """Empty: one of the choices, or free text if there are none."""
    low: float | None = None
    high: float | None = None
    """With `low`, the numbers that can be given at all. Participants are told them."""
    labels: list[str] = field(default_factory=list)
    """Those of a scale's two ends, or of all its points."""
    required: bool = False
    after: bool = False
    right: list[str] = field(default_factory=list)
    """Answers or, for a number or a scale, ranges. Any other answer flags the person. Never sent to participants."""
    screens_out: bool = False

    @property
    def key(self) -> str:
        """Its name in `Participant.answers`. One text may be asked both before and after the drawing."""
        return f"{self.text} (after)" if self.after else self.text

    @property
    def needs_answer(self) -> bool:
        """Skipping is no way round a right answer."""
        return self.required or bool(self.right)

    @property
    def bounds(self) -> tuple[float, float]:
        return -math.inf if self.low is None else self.low, math.inf if self.high is None else self.high

    @property
    def points(self) -> list[tuple[int, str]]:
        """A scale's numbers, each with its label if it has one."""
        numbers = range(int(self.low or 0), int(self.high or 0) + 1)
        labelled = numbers if len(self.labels) == len(numbers) else (numbers[0], numbers[-1])
        labels = dict(zip(labelled, self.labels, strict=False))
        return [(number, labels.get(number, "")) for number in numbers]

    def accepts(self, answer: str) -> bool:
        if not self.right:
            return True
        if self.kind:
            return any(low <= read_number(answer) <= high for low, high in map(read_range, self.right))
        return answer in self.right if self.choices else folded(answer) in map(folded, self.right)


def folded(text: str) -> str:
    """The same whatever the case, the spaces, or the quotation marks and full stop around it."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())
    return plain.lstrip(" \"'“„«「¡").rstrip(" \"'“”»」.!。") or plain


def questions_of(protocol: Protocol) -> list[Question]:
    return [Question(**question) for question in protocol.questions]


def wrongly_answered(protocol: Protocol | None, answers: Mapping[str, str]) -> list[Question]:
    asked = questions_of(protocol) if protocol else []
    return [question for question in asked if question.key in answers and not question.accepts(answers[question.key])]


def flagged(study: Study) -> dict[int, list[str]]:
    """Everyone who gave a wrong answer, with those questions. Versions never change, so this need not be stored."""
    checking = {p.pk: p for p in study.protocols.only("study", "questions") if any(q.right for q in questions_of(p))}
    people = study.participants.filter(protocol__in=checking).values_list("pk", "protocol", "answers")
    wrong = {key: wrongly_answered(checking[version], answers) for key, version, answers in people}
    return {key: [question.key for question in questions] for key, questions in wrong.items() if questions}
