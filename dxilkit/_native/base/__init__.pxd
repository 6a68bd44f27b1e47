# What all native code stands on: memory, faults, the operation tables, and the rows that Python receives.
#
# This, `bitcode.codes` and `passes.analysis` are vocabulary, and are imported whole. All else is imported by name.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memmove, memset, strlen

from dxilkit._native.base.index cimport *
from dxilkit._native.base.platform cimport *
from dxilkit._native.base.rows cimport *
from dxilkit._native.base.rules cimport *
from dxilkit._native.base.state cimport *
