"""A prediction remembers which group each loose stroke was proposed for, and holds its groups as plain text."""

import struct

from django.db import migrations, models

# A prediction is rewritten at every stroke, and compressing it would cost more than storing it.
STORE_PLAINLY = """
ALTER TABLE scenes_prediction ALTER groups SET STORAGE EXTERNAL, ALTER proposals SET STORAGE EXTERNAL,
SET (toast_tuple_target = 8160)
"""


def remember_proposals(apps, schema_editor):
    predictions = apps.get_model("scenes", "Prediction").objects
    strokes = apps.get_model("scenes", "Stroke").objects
    for scene_id, groups in predictions.filter(groups__contains=[{"object": None}]).values_list("pk", "groups").iterator():
        proposed = {key: number for number, group in enumerate(groups) if not group["object"] for key in group["strokes"]}
        keys = strokes.filter(scene=scene_id).order_by("number").values_list("key", flat=True)
        rows = (struct.pack("<3i", index, index, proposed[key]) for index, key in enumerate(keys) if key in proposed)
        predictions.filter(pk=scene_id).update(proposals=b"".join(rows))


class Migration(migrations.Migration):
    dependencies = [("scenes", "0003_reworked")]

    operations = [
        migrations.RunSQL("SET CONSTRAINTS ALL IMMEDIATE"),  # a table with checks pending cannot be altered
        migrations.AddField(
            "prediction", "proposals", models.BinaryField(default=b"", help_text="See `scenes.live.proposals`.")
        ),
        migrations.RunPython(remember_proposals),
        migrations.AlterField(
            "prediction",
            "groups",
            models.TextField(help_text="The `objects` of the protocol's `labels` message, as JSON."),
        ),
        migrations.AlterField(
            "prediction", "revision", models.IntegerField(help_text="-1 while the scene is only partly grouped.")
        ),
        migrations.RunSQL(STORE_PLAINLY),
        migrations.AddIndex("stroke", models.Index(fields=["scene", "number"], name="drawing_order")),
    ]
