"""Where the science meets the cluster. `running.run_job` is the way in."""
