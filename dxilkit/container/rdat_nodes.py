from dxilkit.container.rdat import GridField as GridField
from dxilkit.container.rdat import NodeId as NodeId
from dxilkit.container.rdat import NodeInfo as NodeInfo
from dxilkit.container.rdat import NodeIo as NodeIo
