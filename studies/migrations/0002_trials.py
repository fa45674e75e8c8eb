"""Entries become trials, the practice becomes one too, and links get a table of their own."""

import django.db.models.deletion
from django.db import migrations, models

import studies.models

FILL_TRIALS = """
UPDATE studies_trial AS trial SET finished_at = coalesce(scene.submitted_at, trial.measured_at)
FROM scenes_scene AS scene WHERE scene.id = trial.scene_id;

UPDATE scenes_scene AS scene SET labels_shown = trial.labels_shown
FROM studies_trial AS trial WHERE scene.id = trial.scene_id AND trial.protocol_id IS NULL;

UPDATE studies_trial SET min_label_probability = NULL WHERE prompt <> '';

INSERT INTO studies_trial (
    participant_id, scene_id, protocol_id, name, "group", prompt, condition, practice, split, shuffle, status, reason,
    corrections, labels, hurried, stroke_count, path_signature)
SELECT person.id, scene.id, person.protocol_id, person.pseudonym || '-practice',
    protocol.groups -> (person."order" ->> 0)::int ->> 'name', scene.rules ->> 'prompt', '', true, 'test', 0,
    'unreviewed', '', '{}', '{}', false, 0, ''
FROM studies_participant AS person
JOIN scenes_scene AS scene ON scene.id = person.scene_id
JOIN studies_protocol AS protocol ON protocol.id = person.protocol_id
WHERE person.stage = 'practice';

UPDATE studies_participant SET stage = 'trials' WHERE stage = 'tasks';
"""
# Of a used link only the receipt was kept. Whoever is discarded loses their unused link.
FILL_LINKS = """
INSERT INTO studies_link (participant_id, token, resumes, used_at, receipt)
SELECT id, link, status <> 'invited', NULL, '' FROM studies_participant WHERE link <> '' AND NOT discarded
UNION ALL
SELECT id, '', false, coalesce(consented_at, now()), used_link FROM studies_participant WHERE used_link <> '';
"""
# An import used to open the study that it created. Such a study got its first scenes as soon as it was made.
CLOSE_IMPORTED_STUDIES = """
UPDATE studies_study AS study SET is_open = false
WHERE NOT EXISTS (SELECT FROM studies_participant WHERE study_id = study.id AND status <> 'imported')
AND (SELECT min(finished_at) FROM studies_trial WHERE study_id = study.id) < study.created_at + interval '30 s'
"""
RENAME_PERMISSIONS = """
UPDATE auth_permission SET codename = replace(codename, '_entry', '_trial'), name = replace(name, 'entry', 'trial')
WHERE codename LIKE '%_entry' AND content_type_id IN (SELECT id FROM django_content_type WHERE app_label = 'studies')
"""


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0001_initial"),
        ("scenes", "0002_rules"),
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.RunSQL("SET CONSTRAINTS ALL IMMEDIATE"),  # a table with checks pending cannot be altered
        migrations.RemoveIndex("entry", "not_yet_measured"),
        migrations.RemoveConstraint("decision", "only_exclusion_has_no_scene"),
        migrations.RenameModel("Entry", "Trial"),
        migrations.AlterModelOptions("trial", {}),
        migrations.RunSQL(RENAME_PERMISSIONS),
        migrations.RenameField("decision", "entry", "trial"),
        migrations.RenameField("participant", "holder", "access_key"),
        migrations.RenameField("trial", "submitted_at", "measured_at"),
        migrations.RenameField("trial", "outline", "path_signature"),
        migrations.RenameField("trial", "belief", "min_label_probability"),
        migrations.AddField("trial", "condition", models.CharField(blank=True, max_length=200)),
        migrations.AddField("trial", "practice", models.BooleanField(default=False)),
        migrations.AddField("trial", "deadline", models.DateTimeField(blank=True, null=True)),
        migrations.AddField("trial", "finished_at", models.DateTimeField(blank=True, null=True)),
        migrations.CreateModel(
            "Link",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="links", to="studies.participant"
                    ),
                ),
                (
                    "token",
                    models.CharField(db_index=True, default=studies.models.new_token, editable=False, max_length=64),
                ),
                (
                    "resumes",
                    models.BooleanField(default=False, help_text="It was issued after they joined, for another browser."),
                ),
                ("used_at", models.DateTimeField(blank=True, null=True)),
                (
                    "receipt",
                    models.CharField(
                        blank=True,
                        db_index=True,
                        editable=False,
                        help_text="Stands for the browser that used it.",
                        max_length=64,
                    ),
                ),
            ],
        ),
        migrations.AlterField(
            "participant",
            "stage",
            models.CharField(
                choices=[("questions", "Questions"), ("practice", "Practice"), ("trials", "Trials")],
                default="questions",
                max_length=9,
            ),
        ),
        migrations.RunSQL(FILL_TRIALS),
        migrations.RunSQL(FILL_LINKS),
        migrations.RunSQL(CLOSE_IMPORTED_STUDIES),
        migrations.RemoveField("trial", "labels_shown"),
        migrations.RemoveField("participant", "scene"),
        migrations.RemoveField("participant", "link"),
        migrations.RemoveField("participant", "used_link"),
        migrations.AlterField(
            "participant",
            "position",
            models.PositiveIntegerField(default=0, help_text="They are past at least this many of them."),
        ),
        migrations.AlterField(
            "protocol", "kind", models.CharField(default="scenes", help_text="The task type.", max_length=30)
        ),
        migrations.AlterField(
            "study",
            "idle_minutes",
            models.PositiveIntegerField(default=30, verbose_name="minutes until a seat is given up"),
        ),
        migrations.AlterField(
            "trial",
            "study",
            models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="trials",
                to="studies.study",
            ),
        ),
        migrations.AlterField(
            "trial",
            "participant",
            models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="trials", to="studies.participant"
            ),
        ),
        migrations.AlterField(
            "trial",
            "scene",
            models.OneToOneField(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="trial",
                to="scenes.scene",
            ),
        ),
        migrations.AlterField(
            "trial",
            "shuffle",
            models.BigIntegerField(default=studies.models.new_shuffle, help_text="Position in the review queue."),
        ),
        migrations.AlterField(
            "trial",
            "min_label_probability",
            models.FloatField(blank=True, help_text="For its least likely label.", null=True),
        ),
        migrations.AddIndex(
            "trial", models.Index(condition=models.Q(measured_at=None), fields=["study"], name="not_yet_measured")
        ),
        migrations.AddIndex(
            "trial",
            models.Index(
                condition=models.Q(min_label_probability=None, protocol__isnull=False),
                fields=["id"],
                name="not_yet_ranked",
            ),
        ),
        migrations.AddConstraint(
            "trial",
            models.UniqueConstraint(
                condition=models.Q(finished_at=None), fields=["participant"], name="one_open_trial"
            ),
        ),
        migrations.AddConstraint(
            "trial",
            models.CheckConstraint(
                condition=models.Q(practice=False) | models.Q(study=None), name="practice_is_no_data"
            ),
        ),
        migrations.AddConstraint(
            "link",
            models.UniqueConstraint(condition=models.Q(used_at=None), fields=["participant"], name="one_unused_link"),
        ),
        migrations.AddConstraint(
            "decision",
            models.CheckConstraint(
                condition=models.Q(action="exclude", trial=None)
                | (~models.Q(action="exclude") & models.Q(trial__isnull=False)),
                name="only_exclusion_has_no_scene",
            ),
        ),
    ]
