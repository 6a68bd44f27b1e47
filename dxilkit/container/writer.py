from dxilkit.container.header import build_container as build_container
