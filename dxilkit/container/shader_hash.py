from dxilkit.container.identity import ShaderHash as ShaderHash
from dxilkit.container.identity import build_hash as build_hash
from dxilkit.container.identity import parse_hash as parse_hash
