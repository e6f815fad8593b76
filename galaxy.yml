---
namespace: joulelab
name: storage
version: 2.0.0
readme: README.md
authors:
  - The joulelab.storage maintainers
description: Measure the energy efficiency of storage, in megabytes per joule, across machines, disks, workloads and settings.
license:
  - GPL-3.0-or-later
tags:
  - linux
  - storage
  - monitoring
  - energy
  - benchmark
dependencies:
  ansible.posix: ">=1.5.0"
  community.crypto: ">=2.15.0"
  community.general: ">=9.0.0"
repository: https://example.org/joulelab/storage
build_ignore:
  - .*
  - "*.tar.gz"
  - ansible.cfg
  - benchmarks
  - collections
  - molecule
  - playbooks/collections
  - pyproject.toml
  - requirements-*.txt
  - results
  - scripts
  - sweep.yml
  - tests
