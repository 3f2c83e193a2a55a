"""A lecturer's book of two chapters, built for real."""

import re
import subprocess
import sys

import nbformat

from numlib.__main__ import main

# As the verdicts compute their links, which no edit of the sources can reach.
COMPUTED = """
from IPython.display import Markdown
Markdown("Computed: [one]" + "(pca.ipynb#boccato-fig-5), [two]" + "(#boccato-fig-5).")"""


def test_it_builds_without_a_warning_or_a_dead_link(tmp_path):
    main(["init", str(tmp_path), "--chapters", "primer,comparison", "--no-solutions"])
    front = nbformat.read(tmp_path / "index.ipynb", 4)
    front.cells.append(nbformat.v4.new_code_cell(COMPUTED))
    nbformat.write(front, tmp_path / "index.ipynb")
    build = [sys.executable, "-m", "numlib", "jupyter-book", "build", tmp_path]
    subprocess.run([*build, "--warningiserror", "--keep-going"], check=True)

    html = tmp_path / "_build" / "html"
    pages = {p: p.read_text("utf-8") for p in [*html.glob("*.html"), *html.glob("manual/*.html")]}
    assert "Computed: one, two." in re.sub("</?span.*?>", "", pages[html / "index.html"])
    for page, text in pages.items():
        for file, name in re.findall(r'<a [^>]*href="([^":#]*)#?([^":]*)"', text):
            target = (page.parent / file).resolve() if file else page
            assert target.exists(), (page, file)
            assert not name or f'id="{name}"' in pages[target], (page, file, name)
    assert '"subitis"' in (html / "searchindex.js").read_text("utf-8")  # the British spelling
