"""parse_flags.py SCRIPT ARGUMENT...: runs a Python script until it has accepted its arguments."""

import argparse
import runpy
import sys
from pathlib import Path

parse_args = argparse.ArgumentParser.parse_args


def parse_and_stop(parser):
    parse_args(parser)
    sys.exit(0)


argparse.ArgumentParser.parse_args = parse_and_stop
del sys.argv[0]
sys.path[0] = str(Path(sys.argv[0]).parent)
runpy.run_path(sys.argv[0], run_name="__main__")
sys.exit("the script parsed no arguments")
