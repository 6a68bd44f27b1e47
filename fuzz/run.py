"""Fuzz the parsers with coverage guidance, under AddressSanitizer and UBSan. Needs Linux and clang.

python fuzz/run.py native --runs 10000000
"""

import argparse
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

FUZZ = Path(__file__).resolve().parent
ROOT = FUZZ.parent
sys.path.insert(0, str(ROOT / "tests"))

SANITIZE = ["-g", "-O2", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-w"]
DIRECTIVES = "language_level=3,boundscheck=False,wraparound=False,cdivision=True"


def compile_pyx(source: Path, out: Path, *flags: str) -> None:
    generated = out.with_suffix(".c")
    cython = [sys.executable, "-m", "cython", "-X", DIRECTIVES, "-I", ROOT, source, "-o", generated]
    subprocess.run(cython, check=True)
    include = f"-I{sysconfig.get_paths()['include']}"
    subprocess.run(["clang", *SANITIZE, *flags, include, generated, "-o", out], check=True)


def fill_corpus(folder: Path, seeds: list[bytes]) -> Path:
    folder.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed)
    return folder


def fuzz_native(work: Path, options: list[str]) -> int:
    from seeds import LARGEST, native_seeds

    # The target calls no Python, so the module's set-up code may stay unlinked.
    flags = (
        "-fsanitize=fuzzer",
        "-fno-sanitize-coverage=trace-cmp,stack-depth",
        "-no-pie",
        "-Wl,--unresolved-symbols=ignore-all",
    )
    compile_pyx(FUZZ / "native_target.pyx", work / "native", *flags)
    corpus = fill_corpus(work / "native-corpus", [seed for seed in native_seeds() if len(seed) <= LARGEST])
    environment = {**os.environ, "ASAN_OPTIONS": "malloc_context_size=0:quarantine_size_mb=8"}
    command = [
        work / "native",
        corpus,
        f"-max_len={LARGEST}",
        "-timeout=25",
        "-entropic_scale_per_exec_time=1",
        *options,
    ]
    return subprocess.run(command, env=environment, check=False).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=["native"])
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "fuzz", help="keeps the corpus and findings")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    options = [f"-runs={args.runs}", f"-seed={args.seed}", f"-artifact_prefix={args.work}/", "-print_final_stats=1"]
    return fuzz_native(args.work, options)


if __name__ == "__main__":
    sys.exit(main())
