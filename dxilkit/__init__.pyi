# ruff: noqa: I001
# Every public name. `import X as X` is how a stub offers one.
from .bulk.pipeline import check_pipeline as check_pipeline
from .bulk.scan import scan as scan
from .bulk.shipping import Shipped as Shipped, sign as sign, strip as strip
from .checks.findings import Finding as Finding
from .compare.contents import Difference as Difference
from .compare.diff import Diff as Diff, diff as diff
from .compare.gates import Offender as Offender, Verdict as Verdict
from .compare.interface import InterfaceChange as InterfaceChange
from .compare.pairs import Change as Change, Move as Move, Total as Total
from .compare.source_changes import LineChange as LineChange
from .container.part import Part as Part
from .container.psv import PipelineState as PipelineState, PsvElement as PsvElement, PsvResource as PsvResource
from .container.rdat import RdatFunction as RdatFunction, RdatResource as RdatResource, RuntimeData as RuntimeData
from .container.rdat import GridField as GridField, NodeId as NodeId, NodeInfo as NodeInfo, NodeIo as NodeIo
from .container.root_signature import (
    DescriptorRange as DescriptorRange,
    RootParameter as RootParameter,
    RootSignature as RootSignature,
    StaticSampler as StaticSampler,
)
from .container.root_signature_parser import root_signature_from_text as root_signature_from_text
from .container.build_info import BuildInfo as BuildInfo, SourceFile as SourceFile
from .container.psv import StageInfo as StageInfo
from .container.rdat import Subobject as Subobject
from .counters import COUNTER_NAMES as COUNTER_NAMES, Counters as Counters
from .counts import count as count, histograms as histograms
from .errors import (
    Error as Error,
    FormatError as FormatError,
    InputError as InputError,
    LimitError as LimitError,
    Origin as Origin,
    UnsupportedError as UnsupportedError,
    UsageError as UsageError,
)
from .estimates import Estimates as Estimates
from .generate.emitted import Emitted as Emitted
from .generate.header import emit_header as emit_header
from .generate.input_layout import emit_input_layout as emit_input_layout
from .generate.root_signature import emit_root_signature as emit_root_signature
from .histogram import Histogram as Histogram, Histograms as Histograms, OpcodeMatrix as OpcodeMatrix
from .ir.constants import Constant as Constant
from .ir.functions import (
    Argument as Argument,
    Block as Block,
    Instruction as Instruction,
    MetadataArgument as MetadataArgument,
)
from .ir.metadata import DebugNode as DebugNode, Location as Location, Node as Node
from .ir.module import Module as Module
from .ir.types import Type as Type
from .ir.values import Value as Value
from .reflection.entries import Element as Element
from .reflection.cost import Cost as Cost, Loop as Loop, Peak as Peak, Share as Share, SourceLine as SourceLine
from .reflection.cost import Work as Work
from .reflection.records import Binding as Binding, Resource as Resource, Variable as Variable
from .reflection.resource_use import HeapResource as HeapResource, IndexOrigin as IndexOrigin
from .reflection.scope import SignatureAccess as SignatureAccess
from .reflection.signature_rows import SignatureRow as SignatureRow, Signatures as Signatures
from .rewrite.facts import Size as Size
from .rewrite.fold import Folded as Folded
from .rewrite.link import LinkedStage as LinkedStage
from .rewrite.link import link as link
from .rewrite.suggestions import Suggestion as Suggestion
from .shader import Shader as Shader
from .shader.functions import Function as Function
from .sources.load import load as load, load_all as load_all
from .tables.table import Census as Census, Table as Table
from .usage import Usage as Usage

__version__: str
