"""From a meter's samples to the joules of each window."""
