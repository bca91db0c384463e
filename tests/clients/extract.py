"""Copies the manual's Python and JavaScript into examples/, each named by its first comment."""

import re
import shutil
from pathlib import Path

EXAMPLES = Path(__file__).parent / "examples"
ROOT = Path(__file__).parents[2]


def extract() -> None:
    shutil.rmtree(EXAMPLES, ignore_errors=True)
    EXAMPLES.mkdir()
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for block in re.findall(r"^```(?:python|js)\n(.*?)^```$", page.read_text(), re.M | re.S):
            name = re.search(r"^(?:#|//) (\w+\.\w+)", block, re.M)
            if not name or (EXAMPLES / name[1]).exists():
                raise ValueError(f"a block in {page} names no file of its own:\n{block}")
            (EXAMPLES / name[1]).write_text(block)


if __name__ == "__main__":
    extract()
