"""The private table that ties pseudonyms to recruitment IDs, for paying people. It is never part of an export."""

from django.db.models import Count, F, Q, QuerySet

from ink.formats.tables import Column, Table
from studies.models import Participant, Study
from studies.participation.enrolment import RECRUITMENT_PARAMETERS

RECRUITMENT = Table(
    "recruitment.csv",
    (
        Column("participant", "id", "The public pseudonym"),
        *(Column(name, "id", "From the link's URL") for name in RECRUITMENT_PARAMETERS),
        Column("note", "text", "Whom the personal link was for"),
        Column("status", "text", "invited, active, idle, completed or withdrawn"),
        Column("scenes", "integer", "How many they submitted, deleted ones included"),
        Column("discarded", "flag", "1 if a reviewer discarded the whole participant"),
        *(Column(f"{event}_at", "time", "") for event in ("consented", "completed", "withdrawn", "approved")),
    ),
)


def with_scene_counts(people: QuerySet[Participant]) -> QuerySet[Participant]:
    submitted = Count("trials", filter=Q(trials__measured_at__isnull=False))
    return people.annotate(scenes=submitted + F("withdrawn_scenes"))


def recruitment_csv(study: Study) -> bytes:
    people = with_scene_counts(study.participants.exclude(status=Participant.Status.IMPORTED)).order_by("pk")
    rows = ({**vars(person), **person.recruitment, "participant": person.pseudonym} for person in people)
    return RECRUITMENT.header() + RECRUITMENT.encode(rows)
