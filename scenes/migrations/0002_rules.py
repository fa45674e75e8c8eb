"""A scene's rules become one value, and rankings that were made of a prompted drawing's first stroke are dropped."""

from django.db import migrations, models

import scenes.rules

GATHER_RULES = """
UPDATE scenes_scene SET rules = jsonb_build_object(
    'vocabulary', nullif(vocabulary, '[]'), 'live_labels', live_labels, 'grouping', grouping, 'prompt', prompt,
    'min_objects', min_objects, 'max_objects', max_objects)
"""
# The background worker ranks the submitted ones again. No guess was ever shown in a prompted scene.
DROP_FIRST_STROKE_RANKINGS = """
UPDATE scenes_label SET shown = false WHERE scene_id IN (SELECT id FROM scenes_scene WHERE prompt <> '');
UPDATE scenes_label SET ranking = NULL, model_id = NULL, graph_id = NULL
WHERE current AND scene_id IN (SELECT id FROM scenes_scene WHERE prompt <> '');
DELETE FROM scenes_prediction WHERE scene_id IN (SELECT id FROM scenes_scene WHERE prompt <> '');
UPDATE scenes_scene SET labels_shown = live_labels AND prompt = '' AND stroke_count > 0;
"""


class Migration(migrations.Migration):
    dependencies = [("scenes", "0001_initial")]

    operations = [
        migrations.RunSQL("SET CONSTRAINTS ALL IMMEDIATE"),  # a table with checks pending cannot be altered
        migrations.RenameField("scene", "holder", "access_key"),
        migrations.AddField("scene", "rules", scenes.rules.RulesField(default=scenes.rules.Rules, editable=False)),
        migrations.AddField(
            "scene",
            "labels_shown",
            models.BooleanField(
                blank=True, default=False, help_text="Guesses were sent while it was drawn. Empty: not known.", null=True
            ),
        ),
        migrations.RunSQL(GATHER_RULES),
        migrations.RunSQL(DROP_FIRST_STROKE_RANKINGS),
        *(
            migrations.RemoveField("scene", name)
            for name in ("vocabulary", "live_labels", "grouping", "prompt", "min_objects", "max_objects")
        ),
        migrations.AlterField(
            "label",
            "ranking",
            models.JSONField(blank=True, help_text="The model's labels and probabilities.", null=True),
        ),
        migrations.AlterField(
            "stroke", "number", models.PositiveIntegerField(help_text="Position in the drawing order, from 0.")
        ),
    ]
