"""Rules for one shader and for the stages of a pipeline."""
