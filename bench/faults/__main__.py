"""Kills precedent, fills its disk, crowds it and fails its forge, and looks for what was lost. Exits 1 on a miss."""

import os
import sys

import harness
from faults import crowd, disk, forge, kills, scene

PARTS = {
    "kills": kills.run,
    "disk": disk.full,
    "read-only": disk.read_only,
    "crowd": crowd.run,
    "forge": forge.run,
}
UNSHARED = "FAULTS_UNSHARED"

options = harness.parser(__doc__)
options.add_argument("--only", action="append", choices=PARTS)
options.add_argument("--command", action="append", help="of kills, disk and forge, only this row")
options.add_argument("--seed", type=int, default=1)
args = options.parse_args()
chosen = args.only or list(PARTS)
if {"disk", "read-only"} & set(chosen) and UNSHARED not in os.environ:
    # No other process sees the mounts, and they end with this one.
    os.execvpe("unshare", ["unshare", "--map-root-user", "--mount", *sys.orig_argv], os.environ | {UNSHARED: "1"})
with scene.staged(harness.bench(args), args.seed, args.command or []) as stage:
    for name in chosen:
        PARTS[name](stage)
sys.exit(stage.misses > 0)
