"""Link pairs of stages from each folder below a folder, and check the results.

Each shader is tried with the first few of the next stage that it can be linked to. The results must pass `check`. If
DXC is here, its validator must accept each whose original it accepts.
"""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from harness import FIXTURES, dxc_tool
from round_trip import in_child
from workloads import command_line, distinct_shaders

import dxilkit
from dxilkit import LinkedStage, Shader
from dxilkit.checks.linkage import FOLLOWERS
from dxilkit.checks.verdicts import check_pipeline


def linked_with(producer: Shader, others: list[Shader]) -> Iterator[tuple[list[Shader], list[LinkedStage]]]:
    given = {(row.semantic.lower(), row.index) for row in (producer.outputs or ()) + (producer.patch_constants or ())}
    for consumer in (one for one in others if one.stage in FOLLOWERS.get(producer.stage or "", ())):
        read = (row for row in consumer.inputs or () if row.used and not row.system_value)
        taken = {(row.semantic.lower(), row.index) for row in read}
        with suppress(dxilkit.UsageError, dxilkit.UnsupportedError):
            if taken and taken <= given:
                yield [producer, consumer], dxilkit.link([producer, consumer])


def main(folder: Path, partners: int) -> int:
    dxc = (tool := dxc_tool()) and tool["Dxc"]()
    groups, totals, start = defaultdict(list), Counter(pairs=0), time.process_time()
    for shader in (shader for shader in distinct_shaders(folder) if shader.format == "dxil"):
        groups[Path(shader.origin.path).parent].append(shader)

    def is_valid(data: bytes) -> bool:
        return bool(dxc) and in_child(lambda: dxc.validate(data) is None)

    for group in groups.values():
        for pair, results in (found for one in group for found in islice(linked_with(one, group), partners)):
            new = [Shader(stage.data) for stage in results]
            findings = [*check_pipeline(new), *(finding for shader in new for finding in shader.check())]
            faults = [one.message for one in findings if one.severity == "error" and not one.rule.startswith("root-")]
            accepted = [stage for old, stage in zip(pair, results, strict=True) if is_valid(old.data)]
            faults += [f"DXC refuses the {stage.stage} shader" for stage in accepted if not is_valid(stage.data)]
            totals.update(pairs=1, validated=len(accepted), FAILED=bool(faults))
            totals.update(insts_before=results[0].before.insts, insts_after=results[0].after.insts)
            totals.update(dict(zip(("rows_before", "rows_after"), results[0].rows.get("outputs", (0, 0)), strict=True)))
            for fault in faults:
                print(f"{pair[0].origin} with {pair[1].origin}: {fault}")
    print(", ".join(f"{name}: {count:,}" for name, count in totals.items()), f"in {time.process_time() - start:.0f} s")
    return 1 if totals["FAILED"] else 0


if __name__ == "__main__":
    sys.exit(main(**vars(command_line(__doc__, FIXTURES, partners=3).parse_args())))
