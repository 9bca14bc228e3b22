"""The sizes of the nodes that are there, were there, or could be added. What is free on them is Ray's business."""

import os
import tomllib
from collections.abc import Callable
from typing import Any

import ray
from pydantic import Field
from ray.exceptions import RayError

from spreadsearch.errors import InputError
from spreadsearch.runtime.cluster.resources import Node, probe_cards
from spreadsearch.settings import Settings

KINDS_VARIABLE = "SPREADSEARCH_NODE_KINDS"
CARD_LABEL = "spreadsearch/gpu-memory-gib"  # a node that bears it is not asked


class NodeKind(Settings):
    cpus: int = Field(ge=1)
    memory_gib: float = Field(gt=0)
    gpus: int = Field(0, ge=0)
    gpu_memory_gib: float = Field(0, ge=0)


def promised_nodes() -> list[Node]:
    """The kinds of node that the autoscaler can add. Ray does not tell, so the head's environment has to."""
    try:
        listed = tomllib.loads(f"kinds = {os.environ.get(KINDS_VARIABLE) or '[]'}")["kinds"]
        kinds = [NodeKind.parse(kind, KINDS_VARIABLE) for kind in listed]
    except (tomllib.TOMLDecodeError, TypeError) as error:
        raise InputError(f"{KINDS_VARIABLE}: give a list such as [{{cpus = 8, memory_gib = 32}}]") from error
    return [Node("", kind.cpus, kind.memory_gib * 2**30, kind.gpus, kind.gpu_memory_gib * 2**30) for kind in kinds]


class Nodes:
    def __init__(self, wants_gpus: bool, most_cpus: int | None, note: Callable[[str], None]) -> None:
        self.alive: dict[str, Node] = {}
        self.expected: list[Node] = []  # those, and the kinds that can be added
        self.possible: list[Node] = []  # those, and the nodes that were lost: pre-empted machines come back
        self.settled = False  # every node has said what cards it has
        self._seen: dict[str, Node] = {}
        self._kinds = promised_nodes()
        self._met: dict[tuple[int, int], Node] = {}  # by declared CPUs and GPUs: what a kind turned out to be
        self._probes: dict[str, Any] = {}
        self._wants_gpus, self._most_cpus, self._note = wants_gpus, most_cpus, note

    def survey(self) -> None:
        entries = {entry["NodeID"]: entry for entry in ray.nodes() if entry["Alive"]}
        for node_id in entries.keys() - self._seen.keys():
            resources = entries[node_id]["Resources"]
            cpus, gpus = int(resources.get("CPU", 0)), int(resources.get("GPU", 0))
            if (card := self._card_bytes(entries[node_id]) if gpus and self._wants_gpus else 0) is not None:
                sizes = min(cpus, self._most_cpus or cpus), resources.get("memory", 0), gpus if card else 0, card
                self._seen[node_id] = self._met[cpus, gpus] = Node(node_id, *sizes)
        self.alive = {node_id: node for node_id, node in self._seen.items() if node_id in entries}
        kinds = [self._met.get((kind.cpus, kind.gpus), kind)._replace(id="") for kind in self._kinds]
        self.expected, self.possible = [*self.alive.values(), *kinds], [*self._seen.values(), *kinds]
        self.settled = len(self.alive) == len(entries)

    def _card_bytes(self, entry: dict[str, Any]) -> float | None:
        """None until the node has answered."""
        if CARD_LABEL in entry["Labels"]:
            return float(entry["Labels"][CARD_LABEL]) * 2**30
        if (node_id := entry["NodeID"]) not in self._probes:
            probe = ray.remote(num_cpus=0, max_calls=1, label_selector={"ray.io/node-id": node_id})(probe_cards)
            self._probes[node_id] = probe.remote()
        if not ray.wait([self._probes[node_id]], timeout=0)[0]:
            return None
        try:
            card, fault = ray.get(self._probes.pop(node_id))
        except RayError:
            card, fault = 0, "trying its GPUs crashed"
        if not card:
            fault = fault or "it has GPUs that its torch cannot use; install a CUDA build"
            self._note(f"Using the CPU on node {entry['NodeManagerAddress']}: {fault}.")
        return float(card)
