---
# Further packages that every node should have.
node_packages: []

# Whether to install and start a time service on a node that runs none.
node_time_sync: true
