---
kernel_missing_tools: "{{ node_description.node.packages.missing.modules + node_description.node.packages.missing.sysctls }}"
