---
# What ansible-builder adds to an execution environment for this collection.
version: 1
dependencies:
  python: requirements.txt
  system: meta/bindep.txt
