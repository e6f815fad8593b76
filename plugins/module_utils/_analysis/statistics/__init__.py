"""From runs to cells, with their intervals and comparisons."""
