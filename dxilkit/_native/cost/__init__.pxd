# Loops, and estimates of what the code costs a GPU. `estimate.pxd` runs the passes: start reading there.
