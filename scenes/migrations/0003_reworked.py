from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('scenes', '0002_rules'),
    ]

    operations = [
        migrations.AddField(
            model_name='scene',
            name='reworked',
            field=models.PositiveIntegerField(default=0, help_text='The last revision that did more than add a stroke.'),
        ),
    ]
