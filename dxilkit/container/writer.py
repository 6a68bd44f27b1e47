from dxilkit.container.container import build_container as build_container
