"""What the Snakefile and the commands know before any job runs."""
