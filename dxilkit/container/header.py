from dxilkit.container.container import HEADER as HEADER
from dxilkit.container.container import MAGIC as MAGIC
from dxilkit.container.container import build_container as build_container
from dxilkit.container.container import read_part_table as read_part_table
