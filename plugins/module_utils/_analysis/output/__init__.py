"""The summary as files, and as a module's result."""
