"""Follows the output of a command that goes on running."""

import contextlib
import re
import signal


class Transcript:
    """Reads up to what a test expects. The tests' own time limit ends a wait in vain."""

    def __init__(self, child):
        self.child = child

    def until(self, pattern):
        """The output since the last call, up to and including the first line that matches."""
        text = ""
        while line := self.child.stdout.readline():
            print(line, end="")  # for a failure's report
            text += line
            if re.search(pattern, line):
                return text
        raise AssertionError(f"It ended without printing {pattern!r}")

    def end(self, number=None):
        """Send a signal, if any, and return the exit status and the rest of the output."""
        if number:
            self.child.send_signal(number)
        rest = self.child.stdout.read()
        print(rest)
        return self.child.wait(), rest


@contextlib.contextmanager
def running(suite, *arguments, **settings):
    with suite.spawn(*arguments, **settings) as child:
        try:
            yield Transcript(child)
        finally:
            child.send_signal(signal.SIGTERM)
