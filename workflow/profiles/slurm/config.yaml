# Each job becomes a Slurm job, with the memory and run time that its rule works out from its input.
# Add your own account and partition with --default-resources slurm_account=NAME slurm_partition=NAME.
executor: slurm
jobs: 100
latency-wait: 60
# Works on clusters without an accounting database too.
slurm-status-command: squeue
