"""Install the project in milliseconds, where pip takes seconds."""

import shutil
import sysconfig
from pathlib import Path

site = Path(sysconfig.get_path("purelib"))
compile(Path("tiny.py").read_text(), "tiny.py", "exec")
shutil.copy("tiny.py", site)
for cached in site.glob("__pycache__/tiny.*"):
    cached.unlink()
shutil.rmtree(site / "flopwatch", ignore_errors=True)
if Path("instrument").is_dir():
    shutil.copytree("instrument", site / "flopwatch")
