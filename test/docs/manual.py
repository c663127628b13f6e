"""The pages of the manual, for the tests in this folder."""
import os
from pathlib import Path

SOURCE = Path(os.environ["SOURCE"])
PAGES = sorted(page for pattern in ("*.md", "docs/*.md", "bench/*.md", "maint/*.md", "test/*.md")
               for page in SOURCE.glob(pattern))
