"""Times shapec, beside its peers where it has any. Compare figures only within one run."""

import argparse
import importlib
import pkgutil
import resource
import sys
import tempfile
from pathlib import Path

from . import sections
from .harness import Bench
from .tools import PEERS

MEMORY_LIMIT = 12 << 30  # For each process, so that a tool that blows up fails alone.


def main() -> None:
    known = [module.name for module in pkgutil.iter_modules(sections.__path__)]
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(known)} (default: all)")
    add("--build", type=Path, default=Path("build"), help="the build folder")
    add("--models", type=Path, action="append", default=[], metavar="PATH",
        help="a model or a folder of them, in place of generated ones; repeatable")  # fmt: skip
    add("--peers", default=",".join(PEERS), help="whom to time (default: %(default)s)")
    add("--timeout", type=float, default=60, help="seconds that one measurement may take")
    add("--quick", action="store_true", help="small sizes and few rounds, to see that it works")
    given = parser.parse_args()
    if unknown := set(given.sections) - set(known):
        parser.error(f"no section is called {min(unknown)}; there are {', '.join(known)}")
    peers = given.peers.replace(",", " ").split()
    if unknown := set(peers) - set(PEERS):
        parser.error(f"no peer is called {min(unknown)}; there are {', '.join(PEERS)}")
    if missing := [path for path in (given.build / "shapec", *given.models) if not path.exists()]:
        parser.error(f"{missing[0]} does not exist")

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
    sys.path.insert(0, str(given.build.resolve() / "python"))
    with tempfile.TemporaryDirectory(prefix="shapec-bench-") as scratch:
        bench = Bench(
            build=given.build.resolve(),
            scratch=Path(scratch),
            given=given.models,
            peers=peers,
            timeout=given.timeout,
            quick=given.quick,
        )
        for name in given.sections or known:
            section = importlib.import_module(f"{sections.__name__}.{name}")
            print(f"\n## {name}: {str(section.__doc__).splitlines()[0]}\n", flush=True)
            section.run(bench)


if __name__ == "__main__":
    main()
