---
# What ansible-builder adds to an execution environment for this collection.
dependencies:
  python: requirements.txt
  system: meta/bindep.txt
