# What all native code stands on: memory, faults, and the rows that Python receives.
