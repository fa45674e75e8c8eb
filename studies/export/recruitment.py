"""The private table that ties pseudonyms to recruitment IDs, for paying people. It is never part of an export."""

from django.db.models import Count, F, Q, QuerySet

from ink.formats.tables import Column, Table
from studies.design.recruiters import recruiter_of
from studies.models import Participant, Study

COLUMNS = (
    Column("participant", "id", "The public pseudonym"),
    Column("note", "text", "Whom the personal link was for"),
    Column("status", "text", "invited, active, idle, completed, screened_out or withdrawn"),
    Column("scenes", "integer", "How many they submitted with ink, deleted ones included"),
    Column("discarded", "flag", "1 if a reviewer discarded the whole participant"),
    *(Column(f"{event}_at", "time", "") for event in ("consented", "completed", "withdrawn", "approved")),
    Column("blank_trials", "integer", "How often their time ran out with nothing drawn; 0 once they have withdrawn"),
)


def with_scene_counts(people: QuerySet[Participant]) -> QuerySet[Participant]:
    drawn = Count("trials", filter=Q(trials__stroke_count__gt=0))
    blank = Count("trials", filter=Q(trials__measured_at__isnull=False, trials__stroke_count=0))
    return people.annotate(scenes=drawn + F("withdrawn_scenes"), blank_trials=blank)


def recruitment_csv(study: Study) -> bytes:
    """It has a column for each parameter that the study keeps, or kept when someone joined."""
    people = with_scene_counts(study.participants.exclude(status=Participant.Status.IMPORTED)).order_by("pk")
    names = dict.fromkeys(
        [*recruiter_of(study).parameters, *(name for person in people for name in person.recruitment)]
    )
    table = Table("recruitment.csv", (COLUMNS[0], *(Column(name, "id", "") for name in names), *COLUMNS[1:]))
    rows = (vars(person) | names | person.recruitment | {"participant": person.pseudonym} for person in people)
    return table.header() + table.encode(rows)
