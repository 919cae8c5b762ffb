"""Makes a scenario's checks refuse what their kind's schema rules out."""

import functools
import time
from collections.abc import Iterable

from gherkube.checks.mismatch import Check, Mismatch, show_value
from gherkube.checks.paths import FieldPath
from gherkube.checks.reads import PathRead, ReadingCheck
from gherkube.kube.discovery import Kind
from gherkube.kube.objects import Object
from gherkube.scenario.step import Steps
from gherkube.schemas.fields import Walk, shown
from gherkube.schemas.schema import Schema
from gherkube.schemas.store import SchemaStore
from gherkube.schemas.validation import validate
from gherkube.schemas.written import Written
from gherkube.schemas.zeros import with_zero

PATIENCE_SECONDS = 0.5
"""Most positive checks hold sooner than this, and then no schema has to be fetched."""


class Validator:
    """Validates one scenario's checks."""

    def __init__(self, store: SchemaStore, steps: Steps) -> None:
        self._store = store
        self._steps = steps
        self.written = Written()

    def validated(self, kind: Kind, check: Check) -> Check:
        """Return a check that also raises InputError if it reads what the kind cannot have."""
        if not isinstance(check, ReadingCheck):
            return check
        step = self._steps.current
        patience = 0 if step.window else min(PATIENCE_SECONDS, step.timeout)
        due = time.monotonic() + patience
        schema = functools.cache(lambda: self._schema(kind, warn=check.is_negative))

        def validating(obj: Object) -> list[Mismatch]:
            found = check(obj)
            if not check.is_negative and not (found and time.monotonic() >= due):
                return found
            walk = validate(
                check.read, kind.name, schema(), self.written, obj, is_negative=check.is_negative
            )
            doubts = [doubt for path, doubt in walk.doubts.items() if path not in walk.fitting]
            for code, message in () if found else walk.warnings:
                self._steps.current.warn(code, message)
            return found or doubts or self._omitted_zeros(kind, check, obj, walk)

        return validating

    def require_paths(self, kind: Kind, paths: Iterable[FieldPath], obj: Object) -> None:
        """Raise InputError if the kind cannot have one of these paths."""
        for path in paths:
            if not path.locate(obj):
                validate(
                    PathRead(path), kind.name, self._schema(kind, warn=False), self.written, obj
                )

    def _schema(self, kind: Kind, *, warn: bool) -> Schema:
        schema = self._store.of(kind)
        if schema is None and warn:
            problem = "so a misspelt field in this check would go unnoticed"
            message = f"The cluster gives no schema of {kind.resource}, {problem}."
            self._steps.current.warn("no-schema", message)
        return schema or Schema()

    def _omitted_zeros(self, kind: Kind, check: Check, obj: Object, walk: Walk) -> list[Mismatch]:
        """Return a mismatch if the check would not hold with the omitted zeros put back."""
        whole, omitted = obj, []
        for path, zero in walk.zeros.items():
            if (fuller := with_zero(whole, path, zero)) != whole:
                whole = fuller
                omitted.append((path, zero))
        if not omitted or not check(whole):
            return []
        found = []
        for path, zero in omitted:
            problem = (
                "the check holds only because the field is absent, which may stand for an omitted "
                f"{show_value(zero)}. Check for the value that you expect instead"
            )
            # The server stores a custom resource as it is sent; a Go client may drop the zero.
            if kind.is_built_in or path[0] == "status":
                found.append(Mismatch((), problem, label=shown(path)))
            else:
                self._steps.current.warn("omitted-zero", f"{shown(path)}: {problem}.")
        return found
