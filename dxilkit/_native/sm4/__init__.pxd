# The token stream of shader models 4 and 5.
