"""Copies the docs' code blocks into examples/, each under the name in its first comment."""

import re
import shutil
from pathlib import Path

EXAMPLES = Path(__file__).parent / "examples"
DOCS = Path(__file__).parents[2] / "docs"


def extract() -> None:
    shutil.rmtree(EXAMPLES, ignore_errors=True)
    EXAMPLES.mkdir()
    for page in ("clients.md", "python.md", "recipes.md"):
        for block in re.findall(r"^```\w*\n(.*?)^```$", (DOCS / page).read_text(), re.M | re.S):
            # The command's own tests run shell sessions.
            if block.startswith("$ "):
                continue
            name = re.search(r"^(?:#|//) (\w+\.\w+)", block, re.M)
            if not name:
                raise ValueError(f"a block in {page} names no file:\n{block}")
            (EXAMPLES / name[1]).write_text(block)


if __name__ == "__main__":
    extract()
