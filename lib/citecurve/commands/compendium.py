"""`citecurve run`, `verify` and `data`."""

import sys
from argparse import Namespace, _SubParsersAction
from pathlib import Path


def add_to(commands: _SubParsersAction) -> None:
    run = commands.add_parser("run", help="run the notebooks")
    run.add_argument("notebooks", nargs="*", metavar="NOTEBOOK", help="name or number; default all")
    run.add_argument(
        "-p",
        nargs=2,
        action="append",
        default=[],
        dest="parameters",
        metavar=("NAME", "VALUE"),
        help="set a parameter in every chosen notebook that has it",
    )
    run.add_argument("--quick", action="store_true", help="short fits, to see that all works")
    run.add_argument("--data", choices=["published", "simulated"])
    run.add_argument("--out", type=Path, metavar="DIR", help="the folder for results")
    run.set_defaults(action=_run)

    verify = commands.add_parser("verify", help="refit, and compare with the tables in outputs/")
    verify.add_argument("notebooks", nargs="*", metavar="NOTEBOOK")
    verify.set_defaults(action=_verify)

    data = commands.add_parser("data", help="download all published data, for use as a mirror")
    data.add_argument("folder", type=Path, metavar="DIR")
    data.set_defaults(action=_data)


def _run(arguments: Namespace) -> None:
    from citecurve import runner

    flags = {"quick": "true" if arguments.quick else None, "data": arguments.data}
    settings = {name: value for name, value in flags.items() if value} | dict(arguments.parameters)
    folder = runner.run(arguments.notebooks, settings, arguments.out)
    print(f"Results are in {folder}", file=sys.stderr)


def _verify(arguments: Namespace) -> None:
    from citecurve.running.verify import verify

    print(f"All {verify(arguments.notebooks)} tables agree within Monte Carlo error.")


def _data(arguments: Namespace) -> None:
    from citecurve.sources import download

    download.write_mirror(arguments.folder)
    print(
        f"All files checked. To use them, set CITECURVE_MIRROR={arguments.folder}", file=sys.stderr
    )
