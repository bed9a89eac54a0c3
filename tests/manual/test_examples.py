"""Every block of the manual is a test. Its language says how it is checked, and any other fails.

A page's blocks run in their order and in one folder, so a block can use an earlier one's files.
"""

import importlib.util
import os
import re
import shutil
from pathlib import Path

import pytest
from pages import PAGES, ROOT, blocks_of
from reader import HERE, Reader

# The files that listings may be taken from. A test or a script of CI builds and runs each.
PROGRAMS = {
    "cpp": [
        "examples/mpi.cpp",
        "examples/product.cpp",
        "examples/tutorial.cpp",
        "tests/manual/listings_test.cpp",
    ],
    "c": ["examples/product.c", "examples/stiffness.c"],
    "fortran": ["examples/product.f90", "examples/stiffness.f90"],
    "kiln": ["examples/stiffness.kiln"],
    "cmake": [
        "plugins/example/CMakeLists.txt",
        "tests/packages/fetched/CMakeLists.txt",
        "tests/packages/fortran/CMakeLists.txt",
        "tests/plugins/user/CMakeLists.txt",
    ],
}

# Commands that build all of kiln or its manual, and the script in which CI runs each.
BUILDS = {
    "scripts/run.sh": ".ci/run",
    "scripts/test.sh": ".ci/run",
    "scripts/docs.sh": ".ci/run",
    "cmake --preset default": "scripts/setup.sh",
    "cmake --build --preset default": "scripts/setup.sh",
    "pip install .": "scripts/check-packages.sh",
}

# The only examples that CI cannot run.
GPU_BENCHMARKS = re.compile(
    r"bench/(matmul|elements|reduce|cholesky|pyfr_step|launch)\.py(?!.*--write-cases)"
)

# What not every machine has, and how an example shows that it needs it.
OPTIONAL_COMMANDS = ["gfortran", "mpirun", "pkg-config"]
OPTIONAL_MODULES = {
    "pyfr|taylor_green|compute.py": ["pyfr", "gimmik", "mako", "pycparser"],
    "bench/": ["scipy", "threadpoolctl"],
    "from scipy": ["scipy"],
}


def skip_if_lacking(text, reader):
    absent = [name for name in OPTIONAL_COMMANDS if name in text and not shutil.which(name)]
    for sign, modules in OPTIONAL_MODULES.items():
        if re.search(sign, text):
            absent += [name for name in modules if not importlib.util.find_spec(name)]
    if "kiln-mpi" in text and not (reader.build / "bin/kiln-mpi").exists():
        absent.append("MPI's headers")
    if "vortex/case.ini" in text and not absent and not reader.can_run_pyfr():
        absent.append("an OpenCL driver that takes PyFR's options")
    if not reader.has_opencl:
        absent.append("an OpenCL device")
    if absent:
        pytest.skip(f"needs {', '.join(absent)}")


def unindented(text):
    return "\n" + re.sub(r"(?m)^ +", "", text)


def runs(script, command):
    """Whether the command is in the script, outside its comments and messages."""
    return re.search(rf'(?m)^[^#\n]*(?<!"){re.escape(command)}(\s|$)', (ROOT / script).read_text())


def block_after(block):
    return next((each for each in blocks_of(block.page) if each.line > block.line), None)


def check_output(expected, output):
    """It has at least the lines without a prompt, in their order. Dots stand for any text."""
    position = 0
    for shown in re.split(r"(?m)^(?:\$ .*|\.\.\.)\n", expected):
        lines = re.compile("^" + ".*".join(map(re.escape, shown.split("..."))), re.M)
        match = lines.search(output, position)
        assert match, f"it should print\n{shown}but printed\n{output}"
        position = match.end()


def check_listing(block, _):
    """It is an excerpt of a program, but for its indentation."""
    names = PROGRAMS[block.language]
    programs = [unindented((ROOT / name).read_text()) for name in names]
    assert any(unindented(block.text) in text for text in programs), f"it is in none of {names}"


def check_commands(block, reader):
    """They succeed as written."""
    skip_if_lacking(block.text, reader)
    lines = []
    for line in block.text.splitlines(keepends=True):
        command = line.partition("#")[0].strip()
        if script := BUILDS.get(command):
            assert runs(script, command), f"{script} does not run {command}"
        else:
            lines.append(line)
    reader.shell(block.page, "".join(lines))


def check_session(block, reader):
    """The lines with a prompt succeed, and print the others."""
    skip_if_lacking(block.text, reader)
    commands = re.findall(r"(?m)^\$ (.*\n)", block.text)
    assert commands, "no line starts with '$ '"
    output = reader.shell(block.page, "".join(commands))
    check_output(block.text, output)


def program_up_to(block):
    """A block marked `python continued` goes on from the Python before it."""
    if block.info != "python continued":
        return block.text
    earlier = [each for each in blocks_of(block.page) if each.line < block.line]
    return program_up_to([each for each in earlier if each.language == "python"][-1]) + block.text


def check_python(block, reader):
    """It ends a whole program, which asserts its results or prints those in the next block."""
    program = program_up_to(block)
    skip_if_lacking(program, reader)
    output = reader.run(block.page, "python3", "-c", program)
    following = block_after(block)
    if following and following.info == "text output":
        check_output(following.text, output)


def check_data(block, reader):
    """It is saved as the file that its fence names, which the page's next block uses."""
    name = Path(block.info.split()[1])
    following = block_after(block)
    assert following and name.parts[0] in following.text, f"the next block does not use {name}"
    file = reader.folder_for(block.page) / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(block.text)


CHECKS = dict.fromkeys(PROGRAMS, check_listing) | {
    "sh": check_commands,
    "console": check_session,
    "python": check_python,
    "json": check_data,
    "yaml": check_data,
}

ALL_BLOCKS = [block for page in PAGES for block in blocks_of(page) if block.info != "text diagram"]
AFTER_PYTHON = [block_after(block) for block in ALL_BLOCKS if block.language == "python"]
OUTPUTS = [block for block in AFTER_PYTHON if block and block.info == "text output"]
BLOCKS = [block for block in ALL_BLOCKS if block not in OUTPUTS]
BENCHMARKS = [block for block in BLOCKS if GPU_BENCHMARKS.search(block.text)]


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    return Reader(tmp_path_factory.mktemp("home"), Path(os.environ["KILN_BUILD_DIR"]))


@pytest.mark.parametrize("block", [each for each in BLOCKS if each not in BENCHMARKS], ids=str)
def test_runs(block, reader):
    assert block.language in CHECKS, f"give the block one of the languages {list(CHECKS)}"
    CHECKS[block.language](block, reader)


@pytest.mark.parametrize("script", ["check-packages", "check-subproject", "separate-builds"])
def test_ci_runs_the_scripts_that_stand_for_examples(script):
    assert runs(".ci/run", f"scripts/{script}.sh")


@pytest.mark.parametrize("block", BENCHMARKS, ids=str)
def test_gpu_benchmark(block, reader):
    script, count = re.subn(r"(?m)^python3 ", f"python3 '{HERE}/parse_flags.py' ", block.text)
    assert count == len(block.text.splitlines()), "put the other commands in a block of their own"
    reader.shell(block.page, script)
    pytest.skip(f"{block} takes minutes on an NVIDIA GPU, so only its flags were checked")
