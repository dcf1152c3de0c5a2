"""A slow device on a desk: slows a tab's processes and its network."""
