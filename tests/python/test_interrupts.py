"""Ctrl-C ends a tuning."""

import os
import subprocess
import sys

import pytest

# The signal comes once the first kernel is in the cache, and so from within the planning.
TUNE = """
import os, pathlib, signal, threading, time
import kiln, numpy as np

def interrupt():
    cache = pathlib.Path(os.environ["KILN_CACHE_DIR"])
    while not any(path.is_file() for path in cache.rglob("*")):
        time.sleep(0.001)
    signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
device = kiln.open()
threading.Thread(target=interrupt, daemon=True).start()
try:
    kiln.Matmul([[1.0, 2.0]], tune="fresh").plan(device, columns=64)
    time.sleep(60)
except KeyboardInterrupt:
    print(kiln.Matmul([[1.0, 2.0]]).plan(device, columns=64).explain().origin)
"""


@pytest.mark.usefixtures("device")
def test_an_interrupted_tuning_stores_no_choice(tmp_path):
    environment = os.environ | {"KILN_CACHE_DIR": str(tmp_path)}
    run = subprocess.run(
        [sys.executable, "-c", TUNE], env=environment, capture_output=True, text=True, check=True
    )
    assert run.stdout == "model\n"
