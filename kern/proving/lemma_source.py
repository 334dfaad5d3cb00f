"""Text that speaks of several revisions at once, which no import could bring together."""

from collections.abc import Mapping
from dataclasses import dataclass

from kern.project.sources import Source


@dataclass(frozen=True, kw_only=True)
class LemmaSource(Source):
    """Each name in `modules` stands for the file at that path, with the imports that it has in its place."""

    modules: Mapping[str, str]
