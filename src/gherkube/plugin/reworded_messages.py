"""Phrases of failure messages that changed after 0.1.0, which a known defect may still quote."""

import re

REWORDED = [
    # (today's phrase, 0.1.0's phrase)
    ("Timed out after", "Still not so after"),
    ("The check stopped holding at", "It stopped being so at"),
    ("The check did not hold at the start", "It was not so from the start"),
    ("The check stopped holding after", "It was not so after"),
    ("no reconcile was observed", "nothing shows that the system has had its chance"),
    ("The text was logged:", "It has happened:"),
    ("with another message", "with other words"),
    ("the host's own directories", "the host's own folders"),
    ("Fix the image's name", "Mend the image's name"),
]


def in_old_wording(message: str) -> str:
    """Return a message as 0.1.0 worded it. Of two phrases that overlap, the longer counts."""
    old = dict(REWORDED)
    pattern = "|".join(map(re.escape, sorted(old, key=len, reverse=True)))
    return re.sub(pattern, lambda found: old[found[0]], message)
