---
# The bundle that the entry point `collect` fills.
meters_bundle: ""
