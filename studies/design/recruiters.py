"""The sites that send people to a study: what their links carry, and how they count their places."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ink.limits import NAME_LENGTH
from studies.design.redirects import PLACEHOLDER, placeholders
from studies.models import Study
from studies.models.participant import recruitment_key

ID = re.compile(r"\w[\w.@+=:|-]*")
"""One ID. It has nothing in it at which a list to pay could be split."""


class BadLink(Exception):
    """The link holds something that is not one ID, or a value that cannot be kept."""


@dataclass(frozen=True)
class Recruiter:
    name: str
    id_parameter: str
    kept: tuple[str, ...] = ()
    id_token: str = ""
    """What the site replaces with the ID in the study's link, if not `token` with the parameter's name."""
    token: str = ""
    """The same for other parameters, with NAME for the name."""
    tokens_for: tuple[str, ...] | None = None
    """The parameters that `token` works for, if not all."""
    needs_id: bool = True
    timed: bool = False
    """It times people out, and gives a place that is returned to someone else at once."""
    home: str = ""
    """Where its participants go when the study has no redirect for them."""
    id_aliases: tuple[str, ...] = ()
    """What stands for the ID in the redirects that the site hands out."""

    @property
    def parameters(self) -> tuple[str, ...]:
        return (self.id_parameter, *self.kept)

    def link(self, shared: str) -> str:
        """The study's link as it is pasted into the site."""
        tokens = {
            name: self.token.replace("NAME", name)
            for name in self.parameters
            if self.tokens_for is None or name in self.tokens_for
        }
        tokens[self.id_parameter] = self.id_token or tokens.get(self.id_parameter, "")
        query = "&".join(f"{name}={tokens[name]}" for name in self.parameters if tokens.get(name))
        return f"{shared}?{query}" if query else shared

    def read(self, query: Iterable[tuple[str, list[str]]]) -> dict[str, str]:
        """The parameters to keep, whatever their case. A placeholder that the site did not fill in is no value."""
        names = {name.lower(): name for name in self.parameters}
        found: dict[str, str] = {}
        for given, values in query:
            for value in map(str.strip, values):
                if not (name := names.get(given.lower())) or not value or PLACEHOLDER.fullmatch(value):
                    continue
                if len(value) > NAME_LENGTH or not value.isprintable():
                    raise BadLink
                first = found.setdefault(name, value)
                if name == self.id_parameter and not (ID.fullmatch(value) and value.lower() == first.lower()):
                    raise BadLink
        return found

    def key(self, recruitment: Mapping[str, str]) -> str:
        """Empty for someone who has no ID."""
        return recruitment_key(recruitment.get(self.id_parameter, ""))

    def is_named_in(self, url: str) -> bool:
        """Whether a redirect holds the ID."""
        return any(name.lower() in placeholders(url).values() for name in (self.id_parameter, *self.id_aliases))

    def values(self, recruitment: Mapping[str, str]) -> dict[str, str]:
        """What a redirect can be filled with."""
        aliases = dict.fromkeys(self.id_aliases, recruitment.get(self.id_parameter, ""))
        return dict.fromkeys(self.parameters, "") | aliases | dict(recruitment)


PROLIFIC = Recruiter(
    "Prolific",
    "PROLIFIC_PID",
    ("STUDY_ID", "SESSION_ID"),
    id_token="{{%PROLIFIC_PID%}}",
    token="{{%NAME%}}",
    tokens_for=("STUDY_ID", "SESSION_ID"),
    timed=True,
    home="https://app.prolific.com/submissions",
)
MTURK = Recruiter("MTurk", "workerId", ("assignmentId", "hitId"), timed=True, home="https://worker.mturk.com/tasks")
RECRUITERS = {
    Study.Recruiter.NONE.value: replace(PROLIFIC, needs_id=False),
    Study.Recruiter.PROLIFIC.value: PROLIFIC,
    Study.Recruiter.SONA.value: Recruiter(
        "Sona", "SONA_ID", id_token="%SURVEY_CODE%", id_aliases=("SURVEY_CODE", "XXXX")
    ),
    Study.Recruiter.MTURK.value: MTURK,
    Study.Recruiter.QUALTRICS.value: Recruiter("Qualtrics", "ResponseID", token="${e://Field/NAME}"),
    Study.Recruiter.OTHER.value: Recruiter("the recruiter", "id", token="{NAME}"),
}


def recruiter_of(study: Study) -> Recruiter:
    """The preset, with the study's own parameters. One who came from a timed site by way of another is still timed."""
    preset = RECRUITERS[study.recruiter]
    id_parameter = study.id_parameter or preset.id_parameter
    names: dict[str, str] = {}
    for name in (id_parameter, *preset.kept, *study.kept_parameters.replace(",", " ").split()):
        names.setdefault(name.lower(), name)
    origin = next((site for site in (PROLIFIC, MTURK) if site.id_parameter.lower() in names), preset)
    return replace(
        preset,
        id_parameter=id_parameter,
        kept=tuple(names.values())[1:],
        timed=origin.timed,
        home=preset.home or origin.home,
    )
