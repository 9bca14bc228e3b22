# The image of every node. From the top of the repository:
#   docker build -f cluster/Dockerfile -t spreadsearch:0.3.0 .
# PyPI's torch brings its own CUDA libraries. For a smaller image that is for CPUs only, add
#   --build-arg TORCH_INDEX=https://download.pytorch.org/whl/cpu
FROM python:3.11-slim

# KubeRay's probes call wget, and `ray up` copies files with rsync and reaches workers with ssh.
RUN apt-get update \
    && apt-get install -y --no-install-recommends openssh-client procps rsync wget \
    && rm -rf /var/lib/apt/lists/*

ARG TORCH_INDEX=https://pypi.org/simple
WORKDIR /opt/spreadsearch
COPY constraints.txt ./
RUN pip install --no-cache-dir --constraint constraints.txt --index-url "$TORCH_INDEX" torch
COPY pyproject.toml README.md LICENSE ./
COPY jobs jobs
COPY cluster cluster
COPY spreadsearch spreadsearch
# boto3 is for the autoscaler of `ray up`.
RUN pip install --no-cache-dir --constraint constraints.txt . boto3

RUN useradd --create-home --uid 1000 ray
USER 1000
WORKDIR /home/ray
# `ray up` mounts the token under the image's HOME, and leaves it to the image to ask for the GPUs.
ENV HOME=/home/ray NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
ENV RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=disabled
# Without this file a head asks cloud metadata addresses where it is.
RUN echo '{}' > ray_bootstrap_config.yaml
