"""Collection protocols, participants, review and export."""
