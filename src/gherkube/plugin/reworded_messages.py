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
    ("may check the log", "may judge the log"),
    ("the host's own directories", "the host's own folders"),
    ("Fix the image's name", "Mend the image's name"),
    ("manifest contains no objects", "manifest holds no objects"),
    ("contains no .yaml", "holds no .yaml"),
    ("contains a no-break space", "holds a no-break space"),
    ("contains curly quotes", "holds curly quotes"),
    ("quote text that contains", "quote text that holds"),
    ("file contains zero bytes", "file holds zero bytes"),
    ("a directory or a glob", "a folder or a glob"),
    ("The directory cannot be read", "The folder cannot be read"),
    ("This is a directory", "This is a folder"),
    ("There is no directory", "There is no folder"),
]


def in_old_wording(message: str) -> str:
    """Return a message as 0.1.0 worded it. Of two phrases that overlap, the longer counts."""
    old = dict(REWORDED)
    pattern = "|".join(map(re.escape, sorted(old, key=len, reverse=True)))
    return re.sub(pattern, lambda found: old[found[0]], message)
