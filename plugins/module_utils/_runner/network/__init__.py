"""Runs whose load comes from clients. The runner of the server, or of a share, tells the clients' what to do."""
