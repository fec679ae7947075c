#!/usr/bin/env python3
"""Installs precedent from its packaged crate and from a git URL, outside the checkout, and runs the demo of each.

Both take what is committed. Exits 1 if either fails.
"""

import argparse
import os
import subprocess
import tarfile
import tempfile
from pathlib import Path

from harness import PROJECT, git, show


def install(name: str, source: list[str | Path], args: argparse.Namespace, work: Path) -> None:
    root, home = work / f"from-{name}", work / f"home-{name}"
    home.mkdir()
    env = os.environ | {"CARGO_TARGET_DIR": str(args.target_dir or work / "target")}
    profile = ["--debug"] if args.debug else []
    subprocess.run(
        ["cargo", "install", "--quiet", "--locked", *profile, "--root", root, *source], cwd=work, env=env, check=True
    )
    sealed = {"PATH": os.environ["PATH"], "HOME": str(home)}
    printed = subprocess.check_output([root / "bin" / "precedent", "demo", "shop"], cwd=home, env=sealed, text=True)
    if "shop/invoices.py:2: warning" not in printed:
        raise SystemExit(f"the demo from the {name} did not catch its mistake:\n{printed}")
    show(f"Installed from the {name}", f"the demo ran {printed.count('$ precedent ')} commands")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--debug", action="store_true", help="build without optimizing")
    options.add_argument("--target-dir", type=lambda path: Path(path).resolve(), help="reuse the builds in this folder")
    args = options.parse_args()
    with tempfile.TemporaryDirectory(prefix="precedent-install-") as folder:
        work = Path(folder)
        clone = work / "clone"
        git(work, "clone", "--quiet", PROJECT, clone)
        package = ["cargo", "package", "--quiet", "--locked", "--no-verify", "--target-dir", str(work / "packaged")]
        subprocess.run(package, cwd=clone, check=True)
        (crate,) = (work / "packaged" / "package").glob("*.crate")
        with tarfile.open(crate) as archive:
            show("The crate", f"{len(archive.getnames())} files, {crate.stat().st_size // 1024} KiB")
            archive.extractall(work, filter="data")
        install("crate", ["--path", work / crate.stem], args, work)
        install("git URL", ["--git", clone.as_uri(), "precedent"], args, work)


if __name__ == "__main__":
    main()
