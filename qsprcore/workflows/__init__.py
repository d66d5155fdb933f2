"""Where the science meets the cluster. `launch.launch` is the way in."""
