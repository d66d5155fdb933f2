#!/bin/bash -l
# The driver is a small job of its own. It submits the workers that site.toml describes.
#   qspr cluster show slurm > site.toml
#   sbatch retrain.sbatch
#SBATCH --job-name=qspr-retrain
#SBATCH --cpus-per-task=2
#SBATCH --mem=8G
#SBATCH --time=12:00:00
#SBATCH --output=qspr-retrain-%j.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --signal=B:TERM@120
set -eu

. "$HOME/qsprcore/.venv/bin/activate"
export QSPR_MODELS="$PWD/models"

# A job that is requeued on the same day resumes. `exec` lets Slurm's signal reach the driver.
exec qspr run retrain --set data=melting-points.csv --set target=tm_K --set unit=K \
    --cluster site.toml --out "runs/retrain-$(date +%F)"
