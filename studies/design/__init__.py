"""What a study asks of people: protocols, presets and task types."""
