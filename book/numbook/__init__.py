"""What only the book needs: its figures and verdicts, and the scripts that remake what ships.

`numlib init` copies this package beside the chapters, where the copy is the one that they import.
"""

from pathlib import Path

DATA = Path(__file__).parent / "data"
RESULTS = "NUMBOOK_RESULTS"  # a build names a folder in this variable, for each chapter's results
