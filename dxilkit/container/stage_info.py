from dxilkit.container.psv import StageInfo as StageInfo
