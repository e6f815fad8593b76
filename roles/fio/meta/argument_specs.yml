---
argument_specs:
  main:
    short_description: Install fio
    options:
      fio_package:
        description: The package that brings fio. It is installed only where fio is missing.
        type: str
        default: fio
