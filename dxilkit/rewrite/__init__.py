"""Changes to a shader: folding, linking, stripping and signing."""
