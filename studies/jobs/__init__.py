"""Long work on a study, done in the background: reports and learning."""
