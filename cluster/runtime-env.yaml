# ray job submit --runtime-env cluster/runtime-env.yaml --working-dir . -- python -m spreadsearch run jobs/demo.toml
#
# The upload carries the package and the job files. The libraries must be on the nodes already, as they are in the
# image of cluster/Dockerfile. Nothing of the submitter's environment is forwarded: add what a job needs to env_vars.
excludes:
  - /.git/
  - /.venv/
  - /benchmarks/
  - /docs/
  - /tests/
env_vars:
  PYTHONUNBUFFERED: "1"
