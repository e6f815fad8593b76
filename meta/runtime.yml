---
requires_ansible: ">=2.18.0"
