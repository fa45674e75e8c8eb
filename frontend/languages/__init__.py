"""Shows a participant's pages in their study's language."""
