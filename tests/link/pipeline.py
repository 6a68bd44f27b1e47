"""Runs a pipeline's stages in the evaluator, and carries values between them as the hardware does."""

import numpy as np
from fold.evaluator import Device, _Invocation

from dxilkit import Shader

LOADS = ("LoadInput", "EvalCentroid", "LoadOutputControlPoint", "LoadPatchConstant")
STORES = ("StoreOutput", "StorePatchConstant", "StoreVertexOutput", "StorePrimitiveOutput")
VERTICES = 3


class Stage(_Invocation):
    """`given` has what the stage before wrote, by (signature, place, vertex). A place is a register or a semantic."""

    def __init__(self, shader, device, given, by_register):
        super().__init__(shader._reflection.code, device)
        self.entry, self.given, self.by_register = self.program.entry, given, by_register
        self.outputs, self.fixed, self.vertex = {}, [], 0

    def place(self, element, row, column, by_register):
        if by_register:
            return element.stream, element.start_row + row, element.start_column + column
        return element.stream, element.semantic.lower(), element.indices[row], column

    def call(self, name, values, type_):
        if name in LOADS:
            return self.load_port(name, values, type_)
        if name in STORES:
            return self.store_port(name, *values)
        if name in ("OutputControlPointID", "FlattenedThreadIdInGroup"):
            return self.vertex
        if name in ("DomainLocation", "PrimitiveID", "ViewID"):
            return self.device.noise(type_, name, values)
        if name == "EmitStream":
            self.vertex += values[0] == 0
        if name == "GetMeshPayload":
            return "payload", ()
        return None if name in ("SetMeshOutputCounts", "EmitIndices") else super().call(name, values, type_)

    def load(self, pointer, type_):
        return self.device.noise(type_, pointer) if pointer[0] == "payload" else super().load(pointer, type_)

    def load_port(self, name, values, type_):
        reads_back = self.entry.stage == "hull" and name != "LoadInput"
        which = "patch_constants" if name == "LoadPatchConstant" else "outputs" if reads_back else "inputs"
        (element,) = (one for one in getattr(self.entry, which) if one.id == values[0])
        vertex = values[3] if len(values) > 3 and self.entry.stage != "pixel" else 0
        if self.given is None or element.kind in ("IsFrontFace", "PrimitiveID"):
            return self.device.noise(type_, self.place(element, *values[1:3], False), self.vertex)
        key = (which == "patch_constants", self.place(element, *values[1:3], self.by_register), vertex)
        return (self.outputs if reads_back else self.given)[key]

    def store_port(self, name, id_, row, column, value, vertex=None):
        is_patch = name in ("StorePatchConstant", "StorePrimitiveOutput")
        (element,) = (one for one in getattr(self.entry, "patch_constants" if is_patch else "outputs") if one.id == id_)
        vertex = 0 if is_patch else self.vertex if vertex is None else vertex
        self.outputs[name == "StorePatchConstant", self.place(element, row, column, self.by_register), vertex] = value
        if element.kind != "Arbitrary" or element.stream:
            self.fixed.append((self.place(element, row, column, False), vertex, value))

    def run_all(self):
        functions = {function.row: function for function in self.program.module.definitions}
        for vertex in range(1 if self.entry.stage in ("geometry", "pixel") else VERTICES):
            self.vertex = vertex
            self.run(functions[self.entry.function])
        if self.entry.patch_constant_function is not None:
            self.run(functions[self.entry.patch_constant_function])
        return self


def final_values(containers, seed, *, by_register):
    """All that each stage gives to fixed hardware: system values, render targets and the streams after the first."""
    given, fixed = None, []
    shaders = [shader for shader in map(Shader, containers) if shader.stage != "amplification"]
    by_register &= shaders[0].stage != "mesh"
    with np.errstate(all="ignore"):
        for shader in shaders:
            stage = Stage(shader, Device({}, seed=seed), given, by_register).run_all()
            given, fixed = stage.outputs, [*fixed, stage.fixed]
    return fixed
