from dxilkit.container.build_info import BuildInfo as BuildInfo
from dxilkit.container.build_info import SourceFile as SourceFile
