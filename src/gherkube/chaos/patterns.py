"""The names of the patterns. The command line needs them without the rest."""

PATTERNS = ("kill", "fail", "lost-reply", "coalesce", "stale")
