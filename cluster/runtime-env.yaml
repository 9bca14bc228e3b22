# ray job submit --runtime-env cluster/runtime-env.yaml --working-dir . -- python -m spreadsearch run jobs/demo.toml
#
# The upload carries the job files and, from a clone, the package. The libraries must be on the nodes already.
# Nothing of the submitter's environment is forwarded: add what a job needs to env_vars.
excludes:
  - /.git/
  - /.venv/
  - /benchmarks/
  - /docs/
  - /tests/
env_vars:
  PYTHONUNBUFFERED: "1"
