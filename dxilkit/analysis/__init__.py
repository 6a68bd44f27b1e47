"""What the code of a shader really does, and the checks that follow from it."""
