"""Studies, who takes part in them, what they drew and what the researchers decided about it."""

from studies.models.allocation import Allocation
from studies.models.decision import Decision
from studies.models.job import Job, JobManager
from studies.models.participant import Link, Participant, new_pseudonym, new_token
from studies.models.prompt import Media, Prompt, PromptList
from studies.models.protocol import Protocol
from studies.models.study import URL_LENGTH, Split, Study, new_code, new_completion_code
from studies.models.trial import Trial, new_shuffle

__all__ = [
    "URL_LENGTH",
    "Allocation",
    "Decision",
    "Job",
    "JobManager",
    "Link",
    "Media",
    "Participant",
    "Prompt",
    "PromptList",
    "Protocol",
    "Split",
    "Study",
    "Trial",
    "new_code",
    "new_completion_code",
    "new_pseudonym",
    "new_shuffle",
    "new_token",
]
