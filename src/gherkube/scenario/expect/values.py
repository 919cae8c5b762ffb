"""The built-in checks of conditions, keys and partial objects, as methods."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from gherkube.checks import conditions, fields
from gherkube.checks.decoded import TextCheck, decoded_key
from gherkube.checks.decoding import Formats
from gherkube.checks.mismatch import Mismatch
from gherkube.checks.paths import FieldPath
from gherkube.checks.reads import ReadingCheck
from gherkube.checks.seen import Values, values_read
from gherkube.checks.segments import Segments, format_path
from gherkube.checks.staleness import observed_generation
from gherkube.kube.objects import Object, title_of
from gherkube.scenario.expect.state import StateChecks
from gherkube.scenario.near_misses import NEAR_MISS, near_text
from gherkube.scenario.near_values import decoded_warnings
from gherkube.scenario.target import Target


class ValueChecks(StateChecks):
    """Conditions, keys and partial objects."""

    def expect_condition(
        self,
        target: Target,
        type: str,
        status: str,
        *,
        reason: str | None = None,
        message: str | None = None,
    ) -> None:
        """Wait for a condition of the object's latest generation. `message` is a part of it.

        Example:
            scenario.expect_condition(scenario.target("Widget", "web"), "Ready", "True")
        """
        for obj in self.expect(target, conditions.has_condition(type, status, reason, message)):
            generation = obj["metadata"].get("generation")
            if generation and (observed := observed_generation(obj) or 0) > generation:
                doubt = f"{title_of(obj)} is at generation {generation}, but reports on {observed}"
                self.warn("status-ahead", f"{doubt}, so its conditions may be older than its spec.")

    def expect_key(self, target: Target, key: str, value: str) -> None:
        """Wait until a key of a ConfigMap, or the decoded key of a Secret, has a value."""
        if self._lookup.kind(target.kind).name == "Secret":
            self._masker.learn_value(value)
        self.expect(target, fields.key_is(key, value), seen=FieldPath.of(("data", key)).locate)

    def expect_decoded(
        self, target: Target, key: str, formats: str, check: Callable[[Any], list[Mismatch]]
    ) -> None:
        """Wait until a Secret's or ConfigMap's key can be decoded, and a check holds for it.

        `formats` is as in `decoded as gzip then YAML`. The check is given the map or list of JSON
        or YAML, and else the text. A failure shows nothing of a Secret's value.

        Example:
            from gherkube.checks.decoded import text_does_not_contain

            web = scenario.target("ConfigMap", "web")
            scenario.expect_decoded(web, "text", "text", text_does_not_contain("wrong"))
        """
        decoding = Formats(formats)
        if isinstance(check, ReadingCheck):
            decoding.require_fields()
        learn = None if self._masker.reveals else self._masker.learn_value

        def seen(obj: Object) -> Values:
            decoded = decoding.decode(fields.key_bytes(obj, key) or b"")
            title = f'key "{key}", decoded as {decoding}'
            if learn and obj["kind"] == "Secret":  # bytes are masked as a whole, with their keys
                return [(title, ("data", key), decoded.text.encode())]
            if read := values_read(check, decoded.value):
                return [(f"{title}, field {name}", (), value) for name, _, value in read]
            return [(title, (), decoded.text if isinstance(check, TextCheck) else decoded.value)]

        objects = self.expect(target, decoded_key(key, decoding, check, learn))
        self._note_values(objects, seen)
        for obj in objects:
            decoded = decoding.decode(fields.key_bytes(obj, key) or b"")
            for code, message in decoded_warnings(check, decoded.value):
                self.warn(code, message)
            if isinstance(check, TextCheck) and check.is_absence:
                texts, shows = (decoded.text, check.expected), obj["kind"] != "Secret"
                if near := near_text(*texts, self._masker, f'key "{key}"', shows_line=shows):
                    self.warn(NEAR_MISS, near)

    def read_decoded(self, target: Target, key: str, formats: str) -> Any:
        """Wait until a key can be decoded, and return its map or list, or else its text.

        Example:
            assert scenario.read_decoded(scenario.target("ConfigMap", "web"), "text", "text")
        """
        values: list[Any] = []

        def keep(value: Any) -> list[Mismatch]:
            values[:] = [value]
            return []

        self.get(target)  # refuses `every` and `some`
        learn = self._masker.learn_value
        self._await(target, decoded_key(key, Formats(formats), keep, learn))
        return values[0]

    def expect_match(self, target: Target, partial: Object, *, exactly: bool = False) -> None:
        """Wait until the object matches a partial one, as `matches:` or `matches exactly:` do."""
        self._mask_expected(target, partial)
        found = self.expect(target, fields.matches(partial, exactly=exactly))
        for path in _filled_maps(partial, found[0]) if exactly else ():
            advice = "Write `null` for a map that must be absent."
            doubt = f"{format_path(path)} has entries, but `{{}}` matches any map. {advice}"
            self.warn(NEAR_MISS, doubt)

    def expect_no_match(self, target: Target, partial: Object) -> None:
        """Wait until the object exists and does not match a partial one."""
        self._mask_expected(target, partial)
        self.expect(target, fields.does_not_match(partial))

    def _mask_expected(self, target: Target, partial: object) -> None:
        if isinstance(partial, dict):
            self._masker.learn({**partial, "kind": self._lookup.kind(target.kind).name})


def _filled_maps(expected: Any, actual: Any, path: Segments = ()) -> Iterator[Segments]:
    """Yield the paths where an empty map is expected, and the object's has entries."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        if actual and not expected:
            yield path
        for key, value in expected.items():
            yield from _filled_maps(value, actual.get(key), (*path, key))
