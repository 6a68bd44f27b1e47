"""The Python face of the native code in _native/printer/. `_text.pyi` gives its types."""

cimport dxilkit._native.printer.bodies as bodies
cimport dxilkit._native.printer.exported as exported
cimport dxilkit._native.printer.metadata as metadata
cimport dxilkit._native.printer.structs as structs
cimport dxilkit._native.printer.types as types
cimport dxilkit._native.printer.values as values

select_records = exported.select_records
unpack_metadata = metadata.unpack_metadata
spell_types = types.spell_types
metadata_items = metadata.metadata_items
used_structs = structs.used_structs
name_locals = values.name_locals
name_plain_constants = values.name_plain_constants
list_functions = values.list_functions
body_text = bodies.body_text
