"""A reader's machine: a checkout that has been built, and a home with kiln installed in ~/kiln."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from pages import ROOT

HERE = Path(__file__).parent

SETTINGS = {
    # A device for each of two ranks.
    "POCL_DEVICES": "pthread pthread",
    # Open MPI: run as root, on any number of cores, and by shared memory and loopback alone.
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    # tests/plugins runs the whole conformance suite on the example plugin.
    "GTEST_FILTER": "*.FusedSum",
}


class Reader:
    def __init__(self, home: Path, build: Path) -> None:
        self._home, self.build = home, build
        path = [home / "bin", home / "kiln/bin", Path(sys.executable).parent, os.environ["PATH"]]
        self._environment = os.environ | SETTINGS
        self._environment |= {
            "HOME": str(home),
            "PATH": os.pathsep.join(map(str, path)),
            "PYTHONPATH": os.pathsep.join([str(build / "python"), *sys.path]),
        }
        for name in ("KILN_CACHE_DIR", "KILN_CONFIG_PATH", "KILN_PLUGIN_PATH", "XDG_CACHE_HOME"):
            self._environment.pop(name, None)
        self._hide_opencl_gpus()

        install = ["cmake", "--install", build, "--prefix", home / "kiln"]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        launcher = home / "bin/kiln-pyfr"  # As pip would write it.
        launcher.parent.mkdir()
        launcher.write_text('#!/bin/sh\nexec python3 -m kiln.pyfr "$@"\n')
        launcher.chmod(0o755)

        listing = subprocess.check_output(["kiln", "backends", "--json"], env=self._environment)
        backends = json.loads(listing)["backends"]
        self.has_opencl = any(each["name"] == "opencl" and each["devices"] for each in backends)

    def _hide_opencl_gpus(self) -> None:
        """PyFR takes the first platform, which must have a device for each rank."""
        vendors = Path(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors"))
        for driver in [each for each in vendors.glob("*.icd") if "pocl" in each.read_text()]:
            (self._home / "vendors").mkdir(exist_ok=True)
            shutil.copy(driver, self._home / "vendors")
            self._environment["OCL_ICD_VENDORS"] = f"{self._home}/vendors/"
            self._environment.pop("OCL_ICD_FILENAMES", None)

    def can_run_pyfr(self) -> bool:
        probe = [sys.executable, ROOT / "tests/python/pyfr_platform.py"]
        return bool(subprocess.check_output(probe, env=self._environment))

    def folder_for(self, page: Path) -> Path:
        """Each page has a copy of the checkout to write in, which its examples share."""
        folder = self._home / "-".join(page.relative_to(ROOT).parts)
        if not folder.exists():
            for name in ("bench", "examples", "plugins/example"):
                shutil.copytree(ROOT / name, folder / name)
            (folder / "build").symlink_to(self.build)
            (folder / "OPERATORS").mkdir()
            shutil.copy(ROOT / "examples/operators/p2-tri-m6.mtx", folder / "OPERATORS")
        return folder

    def run(self, page: Path, *command: str) -> str:
        """Returns what it prints on both streams."""
        done = subprocess.run(
            command,
            cwd=self.folder_for(page),
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    def shell(self, page: Path, script: str) -> str:
        # Each line must succeed as a whole, and -e alone would excuse the left side of &&.
        lines = script.replace("\\\n", "").splitlines()
        checked = "".join(f"{line}\n(exit $?)\n" for line in lines)
        return self.run(page, "bash", "-euo", "pipefail", "-c", checked)
