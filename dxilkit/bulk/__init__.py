"""Work on many shaders: a scan's batches, its threads, cluster and cache, and `strip` and `sign` of a build."""
