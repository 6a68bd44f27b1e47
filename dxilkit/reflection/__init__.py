"""What DXIL's metadata and FXC's declarations say of a shader, in one set of records."""
