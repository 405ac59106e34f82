import subprocess
import sys

import psutil
from support.processes import assert_gone, wait_for

PARENT = """
import os, sys, time
from flopwatch.measure.process import Launch, Process

away = "setsid" if sys.platform == "linux" else ""
script = f"trap '' HUP; sleep 600 & near=$!; {away} sleep 600 & sleep 0.2; echo $$ $near $!; wait"
child = Process(Launch(("sh", "-c", script), os.environ), ".")
while not (pids := child.take_output()):
    time.sleep(0.01)
child.pause()
print(pids, flush=True)
time.sleep(600)
"""


def test_a_stopped_process_and_its_children_die_with_their_parent():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        try:
            pids = parent.stdout.readline().split()
            wait_for(lambda: psutil.Process(int(pids[0])).status() == psutil.STATUS_STOPPED)
        finally:
            parent.kill()
    assert_gone(pids)
