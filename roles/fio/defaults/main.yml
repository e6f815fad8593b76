---
# The package that brings fio. It is installed only where fio is missing.
fio_package: fio
