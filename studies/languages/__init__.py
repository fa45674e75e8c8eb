"""The language of a study: shipped translations, a researcher's own wording, and display names."""
