"""Makes a site of the pages as they are read in the repository, and adds the API reference.

A link to a header leads to Doxygen's page for it, and a link to any other file outside docs/ leads
to a page that shows that file.
"""

import os
import posixpath
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files, InclusionLevel

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
DOCS = ROOT / "docs"
COMMAND = ROOT / "build/bin/kiln"

# Code is matched too, so that nothing within it is taken for a link.
CODE_OR_LINK = re.compile(r"(?s)```.*?```|`[^`]*`|\]\((?!\w+:|#)(?P<path>[^)#]+)")
# MkDocs takes nothing after a fence's language, where the manual names a listing's file.
NAMED_FENCE = re.compile(r"(?m)^(```\w+) .*")


class Site:
    def __init__(self, files: Files, config: MkDocsConfig) -> None:
        self._files, self._config = files, config
        self._addresses = {path: path.name for path in DOCS.iterdir()}

    def add(self, address: str, content: str | bytes) -> None:
        if older := self._files.get_file_from_path(address):
            self._files.remove(older)
        self._files.append(
            File.generated(
                self._config, address, content=content, inclusion=InclusionLevel.NOT_IN_NAV
            )
        )

    def add_headers(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            environment = os.environ | {"KILN_DOXYGEN_DIR": folder}
            if subprocess.run(["doxygen", HERE / "Doxyfile"], cwd=ROOT, env=environment).returncode:
                raise PluginError("Doxygen has found faults in the headers' comments")
            html = Path(folder, "html")
            for path in filter(Path.is_file, html.rglob("*")):
                self.add(f"cpp/{path.relative_to(html)}", path.read_bytes())
            for tag in ElementTree.parse(Path(folder, "tags.xml")).iterfind("*[@kind='file']"):
                header = ROOT / tag.findtext("path", "") / tag.findtext("name", "")
                self._addresses[header] = f"cpp/{tag.findtext('filename')}"

    def add_pages(self, pages: dict[Path, str]) -> None:
        self._addresses |= pages
        for page, address in pages.items():
            self.add(address, self._relinked(page, address))

    def _relinked(self, page: Path, address: str) -> str:
        def relink(match: re.Match[str]) -> str:
            if not match["path"]:
                return match[0]
            target = self._address_of((page.parent / match["path"]).resolve())
            return f"]({posixpath.relpath(target, posixpath.dirname(address))}"

        return CODE_OR_LINK.sub(relink, NAMED_FENCE.sub(r"\1", page.read_text()))

    def _address_of(self, path: Path) -> str:
        if path in self._addresses:
            return self._addresses[path]
        name = path.relative_to(ROOT)
        # MkDocs would make README.md its folder's index, and leave out a hidden folder.
        address = self._addresses[path] = f"source/{str(name).replace('.', '-')}.md"
        if path.suffix == ".md":
            self.add_pages({path: address})
        elif path.is_dir():
            entries = sorted(each.name for each in path.iterdir() if each.name != "__pycache__")
            self.add(address, f"# {name}/\n\n" + "".join(f"- `{each}`\n" for each in entries))
        else:
            self.add(address, f"# {name}\n\n````{path.suffix[1:]}\n{path.read_text()}````\n")
        return address


def help_sections(*words: str) -> Iterator[str]:
    """The help of a command, and then that of each command below it."""
    text = subprocess.check_output([COMMAND, *words, "--help"], text=True)
    if words:
        yield f"{'#' * (len(words) + 1)} kiln {' '.join(words)}"
    yield f"```text\n{text.strip()}\n```"
    if listing := re.search(r"(?im)^subcommands:\n((?:  .*\n)+)", text):
        for word in re.findall(r"(?m)^  (\S+)", listing[1]):
            yield from help_sections(*words, word)


def command_reference() -> str:
    absent = ["The command was not built when this page was. Run `kiln --help`."]
    return "\n\n".join(["# The command", *(help_sections() if COMMAND.exists() else absent)])


def on_files(files: Files, config: MkDocsConfig) -> Files:
    site = Site(files, config)
    site.add_headers()
    site.add("api-command.md", command_reference())
    site.add_pages(
        {
            ROOT / "README.md": "index.md",
            ROOT / "CONTRIBUTING.md": "contributing.md",
            ROOT / "CHANGELOG.md": "changelog.md",
            HERE / "api-python.md": "api-python.md",
            **{page: page.name for page in DOCS.glob("*.md")},
        }
    )
    return files
