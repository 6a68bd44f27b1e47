"""Fuzz the parsers with coverage guidance, under AddressSanitizer and UBSan. Needs Linux, clang and atheris.

native is the container locator, both front ends, and every pass. printers is the native code of both listings, which
needs Python. shaders is every part, the IR and all that is built on it. pdbs and packs are the files that hold
containers. The exit code is 1 after any finding.
"""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from unittest import mock

from dxilkit import limits
from dxilkit.native import decoder_setup

FUZZ = Path(__file__).resolve().parent
ROOT = FUZZ.parent
sys.path.insert(0, str(ROOT / "tests"))

import seeds  # noqa: E402

RUNS = {"native": 10_000_000, "printers": 100_000, "shaders": 12_000, "pdbs": 6_000, "packs": 150_000}
SANITIZE = ["-g1", "-O2", "-w", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
# Tracing comparisons makes the native code five times slower, and record scripts reach the same branches.
COVERAGE = "-fno-sanitize-coverage=trace-cmp,stack-depth"
IGNORED = [f"-fsanitize{kind}-ignorelist={FUZZ / 'uninstrumented.txt'}" for kind in ("", "-coverage")]
DIRECTIVES = "language_level=3,boundscheck=False,wraparound=False,cdivision=True"
ASAN = "malloc_context_size=0:quarantine_size_mb=8"
SPEED = [
    "-entropic_scale_per_exec_time=1",
    "-entropic_feature_frequency_threshold=16",  # libFuzzer searches a list for each feature that is rarer than this
    "-detect_leaks=0",  # or it runs again each input after which Python holds more memory. ASan still checks at exit
]
# Small inputs can reach these.
LOW_LIMITS = {
    "MAX_RECORD_OPERANDS": 4096, "MAX_TYPES": 300, "MAX_TYPE_DEPTH": 8, "MAX_TYPE_WEIGHT": 64, "MAX_DERIVED_TYPES": 6,
    "MAX_VALUES": 2000, "MAX_MODULE_BYTES": 1 << 20, "MAX_MODULE_EXPANSION": 16, "MAX_PARTS": 32, "MAX_RESOURCES": 24,
    "MAX_NAME_LENGTH": 40, "MAX_SIGNATURE_ROWS": 8, "MAX_MODULE_SIGNATURE_ROWS": 48, "MAX_ANALYSIS_STEPS": 400,
    "MAX_DYNAMIC_RANGES": 32,
}  # fmt: skip


def compile_pyx(source: Path, out: Path, *flags: str) -> None:
    generated = out.with_suffix(".c")
    subprocess.run([sys.executable, "-m", "cython", "-X", DIRECTIVES, "-I", ROOT, source, "-o", generated], check=True)
    include = f"-I{sysconfig.get_paths()['include']}"
    subprocess.run(["clang", *SANITIZE, *flags, COVERAGE, *IGNORED, include, generated, "-o", out], check=True)


def build_native(work: Path) -> tuple[list[object], dict[str, str]]:
    # The target calls no Python, so the module's set-up code may stay unlinked.
    flags = ("-fsanitize=fuzzer", "-no-pie", "-Wl,--unresolved-symbols=ignore-all")
    compile_pyx(FUZZ / "native_target.pyx", work / "native", *flags)
    with mock.patch.multiple(limits, **LOW_LIMITS):
        (work / "rules").write_bytes(bytes(decoder_setup.__wrapped__()))
    return [work / "native"], {"ASAN_OPTIONS": ASAN, "DXILKIT_RULES": str(work / "rules")}


def build_package(work: Path) -> dict[str, str]:
    """Copy the package with a sanitized `_core`, and give the environment that runs it."""
    shutil.rmtree(work / "dxilkit", ignore_errors=True)
    shutil.copytree(ROOT / "dxilkit", work / "dxilkit", ignore=shutil.ignore_patterns("*.so", "__pycache__"))
    flags = ("-fsanitize=fuzzer-no-link", "-shared", "-fPIC")
    compile_pyx(ROOT / "dxilkit" / "_core.pyx", work / "dxilkit" / "_core.so", *flags)
    compile_pyx(FUZZ / "record_script.pyx", work / "record_script.so", "-shared", "-fPIC")
    return {
        "ASAN_OPTIONS": f"{ASAN}:detect_leaks=0:allocator_may_return_null=1",  # Python frees little at exit
        "PYTHONPATH": os.pathsep.join([str(work), str(ROOT / "tests")]),
        "OPENBLAS_NUM_THREADS": "1",
    }


def preloads(target: str) -> str:
    """libFuzzer looks for a custom mutator as it is loaded, so Atheris's hook for one must be there by then."""
    import atheris

    mutators = Path(atheris.__file__).parent.glob("custom_mutator.*.so") if target == "shaders" else ()
    return os.pathsep.join(map(str, [Path(atheris.path(), "asan_with_fuzzer.so"), *mutators]))


def fill_corpus(folder: Path, inputs: Iterable[bytes], largest: int) -> Path:
    folder.mkdir(exist_ok=True)
    for number, data in enumerate(data for data in inputs if len(data) <= largest):
        (folder / f"seed-{number}").write_bytes(data)
    return folder


def fuzz(target: str, command: list[object], environment: dict[str, str], args: argparse.Namespace) -> bool:
    make_seeds, largest = seeds.FOR_TARGET[target]
    corpus = fill_corpus(args.work / f"{target}-corpus", make_seeds(), largest)
    options = [f"-runs={int(RUNS[target] * args.scale)}", f"-seed={args.seed}", f"-max_len={largest}", "-timeout=60"]
    options += [f"-artifact_prefix={args.work}/", "-len_control=0", *SPEED]
    log = args.work / f"{target}.log"
    with log.open("w") as out:
        words = [str(word) for word in (*command, corpus, *options)]
        code = subprocess.run(words, env={**os.environ, **environment}, stdout=out, stderr=out, check=False).returncode
    lines = log.read_text(errors="replace").splitlines()
    print(
        f"{target}:", *(lines[-40:] if code else [line for line in lines if "\tDONE" in line]), sep="\n  ", flush=True
    )
    return code == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=RUNS, help="run just these targets")
    parser.add_argument("--scale", type=float, default=1.0, help="the share of the full number of inputs")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "fuzz", help="keeps corpora, logs and findings")
    args = parser.parse_args()
    args.work = args.work.resolve()
    args.work.mkdir(parents=True, exist_ok=True)
    targets = args.only or list(RUNS)
    ended_well = [fuzz("native", *build_native(args.work), args)] if "native" in targets else []
    if in_python := [target for target in targets if target != "native"]:
        environment = build_package(args.work)
        for target in in_python:
            command = [sys.executable, FUZZ / "python_targets.py", target, args.work]
            ended_well.append(fuzz(target, command, {**environment, "LD_PRELOAD": preloads(target)}, args))
    findings = sorted(args.work.glob("crash-*"))
    for path in findings:
        print(f"finding: {path}")
    return int(bool(findings) or not all(ended_well))


if __name__ == "__main__":
    sys.exit(main())
