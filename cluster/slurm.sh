#!/bin/bash
# A Ray cluster for the length of one Slurm job. From the top of the repository, on a filesystem that all nodes share:
#   sbatch --nodes 4 cluster/slurm.sh jobs/demo.toml [options of spreadsearch run]
# A job that is pre-empted and requeued, or submitted again after its time ran out, goes on from its checkpoints.
#SBATCH --job-name=spreadsearch
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
: "${1:?give a job file}"

export PATH="$PWD/.venv/bin:$PATH"
export RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=disabled
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))') # srun hands it to every node
export RAY_AUTH_TOKEN

# A head asks cloud metadata addresses where it is, unless its home has this file. So Ray gets a home of its own.
home=$(mktemp -d "$PWD/.ray-home.XXXXXX")
trap 'rm -rf "$home"' EXIT
echo '{}' >"$home/ray_bootstrap_config.yaml"

head=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)

# The Jobs port stays on loopback. symmetric-run ends every Ray process on its nodes, hence --exclusive.
# It also exits with 0 when Ray could not start, so the command leaves a mark of its own.
# shellcheck disable=SC2016 # the inner shell expands these
srun --export="ALL,HOME=$home" ray symmetric-run --address "$head:6379" --min-nodes "$SLURM_JOB_NUM_NODES" -- \
  sh -c 'mark=$1 && shift && "$@" && touch "$mark"' sh "$home/succeeded" \
  env HOME="$HOME" python -m spreadsearch run "$@" --address "$head:6379"
test -e "$home/succeeded"
