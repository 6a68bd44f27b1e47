"""Running a scan: its batches, the threads or cluster that measure them, and the cache."""
