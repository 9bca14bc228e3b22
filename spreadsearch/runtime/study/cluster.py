"""Whether a cluster can run a study at all."""

import uuid

import ray

from spreadsearch.errors import InputError
from spreadsearch.runtime.cluster.nodes import promised_nodes
from spreadsearch.runtime.study.plan import StudyKeys
from spreadsearch.store.folder import Folder

UNSHARED = "give --results on storage that every node mounts, or a URI such as s3://bucket/folder"


def check_cluster(keys: StudyKeys, folder: Folder) -> None:
    """Refuse trials that no node can hold, for which Tune would wait for ever, and a folder that some node lacks."""
    nodes = {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}
    fitting = {node for node, has in nodes.items() if has.get("CPU", 0) >= keys.cpus and has.get("GPU", 0) >= keys.gpus}
    if not fitting and not any(kind.cpus >= keys.cpus and kind.gpus >= keys.gpus for kind in promised_nodes()):
        raise InputError(f"no node has {keys.cpus} CPUs and {keys.gpus:g} GPUs: lower study.cpus or study.gpus")
    marker = f"_study/{uuid.uuid4().hex}"  # new, so that a copy of the folder does not pass
    folder.write_bytes(marker, b"")
    try:
        others, probe = fitting - {ray.get_runtime_context().get_node_id()}, ray.remote(num_cpus=0)(_sees)
        probes = (probe.options(label_selector={"ray.io/node-id": node}) for node in others)
        seen = ray.get([probe.remote(Folder(folder), marker) for probe in probes])
    finally:
        folder.delete(marker)
    if not all(seen):
        raise InputError(f"{seen.count(False)} of the cluster's nodes cannot see {folder}: {UNSHARED}")


def _sees(folder: Folder, name: str) -> bool:
    try:
        return folder.exists(name)
    except OSError:
        return False
