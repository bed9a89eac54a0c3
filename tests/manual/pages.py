"""The manual's pages, and their blocks, links and headings."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PATTERNS = ["README.md", "CONTRIBUTING.md", "docs/**/*.md", "bench/**/*.md", "examples/**/*.md"]
PAGES = [page for pattern in PATTERNS for page in sorted(ROOT.glob(pattern))]

FENCED = re.compile(r"^[ >]*(?P<fence>```+|~~~+)(?P<info>.*)\n(?P<text>(?s:.*?))^[ >]*\1$", re.M)
# Every other way to set off code, and a fence that is never closed.
UNFENCED = re.compile(r"(?<=\n\n)(?: {4}|\t).*|.*(?:```|~~~|<pre).*")


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    info: str  # What follows the opening fence: a language, and for data the name of its file.
    text: str

    @property
    def language(self) -> str:
        return self.info.partition(" ")[0]

    def __str__(self) -> str:
        return f"{name_of(self.page)}:{self.line}"


def name_of(page: Path) -> str:
    return str(page.relative_to(ROOT))


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text()
    return [
        Block(page, text.count("\n", 0, m.start()) + 1, m["info"], textwrap.dedent(m["text"]))
        for m in FENCED.finditer(text)
    ]


def prose_of(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def links_of(page: Path) -> list[str]:
    """The targets within the repository."""
    prose = re.sub(r"`[^`]*`", "", prose_of(page))
    targets = re.findall(r"\]\(([^)]*)\)", prose) + re.findall(r"^\[.+\]: +(\S+)", prose, re.M)
    return [target for target in targets if "://" not in target]


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
