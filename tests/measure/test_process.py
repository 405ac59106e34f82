import subprocess
import sys

import psutil
from support.processes import assert_gone, wait_for

PARENT = """
import os, pathlib, time
from flopwatch.measure.process import Launch, Process

child = Process(Launch(("sh", "-c", "trap '' HUP; sleep 600 & echo $$ $!; wait"), os.environ), ".")
while not (pids := child.take_output()):
    time.sleep(0.01)
child.pause()
print(pids, flush=True)
time.sleep(600)
"""


def test_a_stopped_process_and_its_child_die_with_their_parent():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        try:
            pids = parent.stdout.readline().split()
            wait_for(lambda: psutil.Process(int(pids[0])).status() == psutil.STATUS_STOPPED)
        finally:
            parent.kill()
    assert_gone(pids)
