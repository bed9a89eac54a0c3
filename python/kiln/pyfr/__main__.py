"""Runs PyFR with its element kernels fused by kiln. Other arguments go to PyFR."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, get_args

import kiln
from kiln._operation import Tune
from kiln.pyfr import attach
from kiln.pyfr._versions import require_pyfr


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="kiln-pyfr",
        usage="%(prog)s [options] {run,restart} -b {cuda,opencl} ...",
        description=__doc__,
        add_help=False,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--no-fuse", dest="fuse", action="store_false", help="take only the matrix products")
    add("--compare", action="store_true", help="also time each product and each chain")
    add("--tune", choices=get_args(Tune), default="cached", help="default: %(default)s")
    add("--without-kiln", action="store_true", help="use PyFR's own providers, for a reference")
    return parser


def run_pyfr(options: argparse.Namespace, arguments: list[str]) -> None:
    require_pyfr()
    from pyfr import __main__ as command

    from kiln.pyfr._bridges import require_backend
    from kiln.pyfr._halos import order_halo_exchanges

    make_backend = command.get_backend

    def get_backend(name: str, config: Any) -> Any:
        require_backend(name)
        try:
            backend = make_backend(name, config)
        except Exception as error:
            # The driver's library is there, but it has no platform or device.
            if type(error).__module__ != f"pyfr.backends.{name}.driver":
                raise
            raise kiln.UnavailableError(
                f"PyFR cannot start {name}: {error!r}; check its driver, and the device-id"
            ) from None
        if options.without_kiln:
            order_halo_exchanges(backend)
        else:
            attach(backend, fuse=options.fuse, tune=options.tune, compare=options.compare)
        return backend

    command.get_backend = get_backend
    sys.argv[1:] = arguments
    command.main()


@contextmanager
def naming_missing_libraries() -> Iterator[None]:
    """PyFR loads MPI, drivers and compilers as it goes, and lets their failures pass."""
    try:
        yield
    except (ImportError, OSError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        if cause == "cannot load MPI library":
            remedy = "install one, such as Open MPI or MPICH, or load its module"
        elif "cannot open shared object file" in cause:
            remedy = "install it, or add its folder to LD_LIBRARY_PATH"
        elif isinstance(error, ImportError):
            remedy = "install the packages that PyFR needs"
        else:
            raise
        raise kiln.UnavailableError(f"PyFR lacks a library: {cause}; {remedy}") from None


def exit_status(error: kiln.Error) -> int:
    if isinstance(error, kiln.UnavailableError):
        return 3
    return 2 if isinstance(error, kiln.InvalidArgumentError) else 1


def abort_other_ranks(status: int) -> None:
    """They may be waiting for this one, and would for ever."""
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi and mpi.Is_initialized() and mpi.COMM_WORLD.size > 1:
        mpi.COMM_WORLD.Abort(status)


def main() -> int:
    parser = make_parser()
    options, arguments = parser.parse_known_args()
    if not arguments or arguments[0] in {"-h", "--help"}:
        parser.print_help()
        return 0 if arguments else 2
    if options.without_kiln and options.compare:
        parser.error("--compare times kiln, so it cannot go with --without-kiln")

    try:
        with naming_missing_libraries():
            run_pyfr(options, arguments)
    except kiln.Error as error:
        sys.stderr.write(f"kiln-pyfr: error: {error}\n")
        abort_other_ranks(exit_status(error))
        return exit_status(error)
    return 0


if __name__ == "__main__":
    sys.exit(main())
