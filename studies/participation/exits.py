"""Where each exit of a study leads."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urljoin

from studies.design import redirects
from studies.design.recruiters import recruiter_of
from studies.models import Participant, Study

REDIRECTS = {
    "completed": "completed_url",
    "declined": "declined_url",
    "full": "full_url",
    "screened_out": "screened_out_url",
}
"""The exits that have a redirect of their own. All but the first fall back on `other_exit_url`."""


class WayBack(NamedTuple):
    url: str
    automatic: bool = False
    """The page goes there by itself. Otherwise it has something to say first."""


def fillable(study: Study, field: str) -> list[str]:
    """The names that the redirect in `field` may hold. Those who decline, for one, have no pseudonym."""
    own = {"completed_url": ["participant", "completion_code"], "screened_out_url": ["participant"]}.get(field, [])
    return [*recruiter_of(study).parameters, *own, "exit"]


def way_back(study: Study, why: str, recruitment: Mapping[str, str], person: Participant | None) -> WayBack | None:
    """A redirect that needs an ID is not for someone who has none. The last resort is the recruiter's own site."""
    recruiter = recruiter_of(study)
    values = recruiter.values(recruitment) | {"exit": why, "participant": person.pseudonym if person else ""}
    if why == "completed":
        values["completion_code"] = study.completion_code
    own = WayBack(getattr(study, REDIRECTS[why]) if why in REDIRECTS else "", automatic=True)
    for way in (own, WayBack("" if why == "completed" else study.other_exit_url)):
        if way.url and (recruiter.key(recruitment) or not recruiter.is_named_in(way.url)):
            return way._replace(url=redirects.fill(way.url, values))
    recruited = recruitment or (recruiter.needs_id and not person)
    home = recruiter.home
    if study.recruiter == Study.Recruiter.SONA and study.completed_url:  # each university has a site of its own
        home = urljoin(study.completed_url, "/")
    return WayBack(home) if recruited and home else None
