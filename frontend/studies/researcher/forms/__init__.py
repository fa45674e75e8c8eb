"""The form that sets a study up, in its several parts."""
