# What is worked out from the decoded rows, one file to a pass.
