---
ancestor: null
releases:
  1.0.0:
    release_date: "2026-12-25"
    changes:
      release_summary: The first release. Its bundles have format 1.
