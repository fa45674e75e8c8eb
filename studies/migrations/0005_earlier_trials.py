"""Gives the trials that were dealt before they had a position and a start both."""

from django.db import migrations

FILL_IN = """
UPDATE studies_trial AS trial SET position = CASE WHEN NOT trial.practice THEN dealt.position END, started_at = dealt.at
FROM (
    SELECT trial.id, row_number() OVER (PARTITION BY participant_id, practice ORDER BY trial.id) AS position,
        coalesce(scene.created_at, now()) AS at
    FROM studies_trial AS trial LEFT JOIN scenes_scene AS scene ON scene.id = scene_id WHERE protocol_id IS NOT NULL
) AS dealt WHERE trial.id = dealt.id
"""


class Migration(migrations.Migration):
    dependencies = [("studies", "0004_prompts_and_conditions")]

    operations = [migrations.RunSQL(FILL_IN, migrations.RunSQL.noop)]
