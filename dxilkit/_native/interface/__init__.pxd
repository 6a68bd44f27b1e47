# The fingerprints of what a shader declares, from which `diff` sees that its interface changed.
