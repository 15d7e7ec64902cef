"""Every feature through every interface, beside its peer: python -m benchmarks [PART...]"""

import argparse
from importlib import import_module

from threadpoolctl import threadpool_limits

from inspector.system.tuning import tune_for_frames

PARTS = ("segment", "variants", "python_api", "commands", "scaling")

if __name__ == "__main__":  # Dask's worker processes import this module too.
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    tune_for_frames()  # The peers that run in this process gain from it too.
    with threadpool_limits(1):
        for part in parser.parse_args().parts or PARTS:
            print(f"\n## {part}\n", flush=True)
            import_module(f"benchmarks.{part}").main()
