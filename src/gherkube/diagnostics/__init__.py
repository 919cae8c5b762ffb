"""Collects what explains a failure: objects, their changes, events, denials and logs."""
