"""Scenes get a deadline. People may type labels of their own, but not in the scenes that studies have stored."""

from django.db import migrations, models

CLOSE_STUDY_SCENES = """
UPDATE scenes_scene SET rules = rules || '{"own_labels": false}' WHERE owner_id IS NULL OR access_key <> ''
"""


class Migration(migrations.Migration):

    dependencies = [
        ('scenes', '0004_proposals'),
    ]

    operations = [
        migrations.AddField(
            model_name='label',
            name='look',
            field=models.CharField(blank=True, choices=[('first', 'First'), ('second', 'Second')], default='', help_text='Which made the ranking.', max_length=6),
        ),
        migrations.AddField(
            model_name='scene',
            name='awaits_page',
            field=models.BooleanField(db_default=False, default=False, help_text='The server submitted it, and the page may yet send what it holds.'),
        ),
        migrations.AddField(
            model_name='scene',
            name='deadline',
            field=models.DateTimeField(blank=True, help_text='No ink is drawn after it.', null=True),
        ),
        migrations.AddField(
            model_name='scene',
            name='timed_out',
            field=models.BooleanField(db_default=False, default=False, help_text='The deadline submitted it.'),
        ),
        migrations.AddField(
            model_name='stroke',
            name='late',
            field=models.BooleanField(db_default=False, default=False, help_text="It arrived after the scene's deadline."),
        ),
        migrations.AlterField(
            model_name='label',
            name='how',
            field=models.CharField(choices=[('click', 'Click'), ('key', 'Key'), ('search', 'Search'), ('prompt', 'Prompt'), ('undo', 'Undo'), ('import', 'Import'), ('own', 'Own')], max_length=6),
        ),
        migrations.RunSQL(CLOSE_STUDY_SCENES, migrations.RunSQL.noop),
    ]
