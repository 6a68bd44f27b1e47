from dxilkit.container.identity import parse_debug_name as parse_debug_name
