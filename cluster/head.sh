#!/bin/sh
# A Ray head on this machine, for `ray job submit`. It listens on loopback only, asks for a token, and reports nothing.
# It stays in the foreground: Ctrl-C ends it. Arguments go to `ray start`, as in `cluster/head.sh --num-cpus 8`.
set -eu

# A job's `python` is the first on the head's PATH.
PATH="$(cd "$(dirname "$0")/.." && pwd)/.venv/bin:$PATH"

if [ -z "${RAY_AUTH_TOKEN:-}${RAY_AUTH_TOKEN_PATH:-}" ]; then
  ray get-auth-token --generate >/dev/null
  export RAY_AUTH_TOKEN_PATH="$HOME/.ray/auth_token"
fi

# What jobs must still find in the real home.
export SPREADSEARCH_RESULTS="${SPREADSEARCH_RESULTS:-$HOME/spreadsearch-results}"
export PYTHONUSERBASE="${PYTHONUSERBASE:-$HOME/.local}"
export AWS_CONFIG_FILE="${AWS_CONFIG_FILE:-$HOME/.aws/config}"
export AWS_SHARED_CREDENTIALS_FILE="${AWS_SHARED_CREDENTIALS_FILE:-$HOME/.aws/credentials}"

# A head asks cloud metadata addresses where it is, unless its home has this file. So it gets a home of its own.
export HOME="${XDG_STATE_HOME:-$HOME/.local/state}/spreadsearch/head"
mkdir -p "$HOME"
echo '{}' >"$HOME/ray_bootstrap_config.yaml"

export RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=disabled RAY_GRAFANA_HOST=DISABLED
export RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 # on any system, this is what binds Ray to loopback
# Any other Ray on this machine holds the agent's usual port, and a head whose agent has none takes no jobs.
exec ray start --head --block --dashboard-host 127.0.0.1 --dashboard-agent-listen-port 0 "$@"
