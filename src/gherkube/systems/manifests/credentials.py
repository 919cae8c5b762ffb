"""Masks the credentials among a chart's values. If Helm fails, no Secret exists to learn from."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from gherkube.config.model import HelmSource
from gherkube.documents.text import read_text
from gherkube.documents.yaml import parse
from gherkube.errors import GherkubeError, Location
from gherkube.masking.masker import Masker
from gherkube.systems.manifests.download import download

_SECRET_KEY = re.compile("pass|token|secret|key|credential|dsn", re.IGNORECASE)
_NAMES_ONE = re.compile("^existing|(name|ref)$", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")


def masked(text: str, settings: HelmSource, values_files: Iterable[Path | str]) -> str:
    """Helm's output without the values whose keys suggest a credential, and passwords in URLs."""
    masker, given = Masker(), [settings.values, settings.repo, *settings.values_files]
    for file in values_files:
        with contextlib.suppress(GherkubeError):  # which may be why Helm failed
            content = read_text(file) if isinstance(file, Path) else download(file)
            documents = parse(content, Location(Path(file), 1), on_duplicate=lambda *_: None)
            given += [document.value for document in documents]
    for value in _credentials(given):
        masker.learn_value(value)
    return masker.text(text)


def _credentials(value: object, *, is_secret: bool = False) -> Iterator[object]:
    if isinstance(value, dict):
        for key, each in value.items():
            is_below = is_secret or bool(_SECRET_KEY.search(str(key)))
            yield from _credentials(each, is_secret=is_below and not _NAMES_ONE.search(str(key)))
    elif isinstance(value, list):
        for each in value:
            yield from _credentials(each, is_secret=is_secret)
    elif not isinstance(value, bool):
        if is_secret:
            yield value
        yield from _PASSWORD_IN_URL.findall(str(value))
