import json
import subprocess
import sys

import pytest

from spreadsearch.runtime.cluster.connection import connect
from spreadsearch.runtime.jobs.grid import expand
from spreadsearch.runtime.jobs.identity import generator_seed
from spreadsearch.runtime.jobs.job import read_job
from spreadsearch.search.registry import METHODS
from spreadsearch.search.search import Search
from spreadsearch.store.export import pack_chips
from spreadsearch.store.folder import Folder


@pytest.fixture(autouse=True)
def _no_outside_cluster(monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.delenv("SPREADSEARCH_RESULTS", raising=False)


@pytest.fixture(scope="module")
def private_ray():
    """One private Ray of two CPUs for a whole test file. `run` and `connect` use it instead of starting their own."""
    with connect("local", num_cpus=2, num_gpus=0):
        yield


@pytest.fixture(scope="module")
def s3():
    """Makes URIs in a bucket of a moto server on loopback."""
    serve = (
        "import sys; from moto.server import ThreadedMotoServer\n"
        "server = ThreadedMotoServer('127.0.0.1', 0, verbose=False); server.start()\n"
        "print(server.get_host_and_port()[1], flush=True); sys.stdin.read()"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            patch.setenv(name, "testing")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([sys.executable, "-c", serve], text=True, **pipes) as server:
            options = f"endpoint_override=127.0.0.1:{int(server.stdout.readline())}&scheme=http&region=us-east-1"
            Folder(f"s3://bucket?{options}&allow_bucket_creation=true").filesystem.create_dir("bucket")
            yield lambda name: f"s3://bucket/{name}?{options}"
            server.kill()


@pytest.fixture
def write_job(tmp_path):
    """Writes a job file of small mean-square problems. `top` replaces keys of its top level."""

    def write(methods, **top):
        keys = {"lengths": [31], "sizes": [3], "baselines": False, "objective": "mean-square", **top}
        path = tmp_path / "job.toml"
        path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()) + methods)
        return path

    return write


@pytest.fixture
def write_full_job(write_job):
    """Writes a job with a short run of every method. `slow` steps of the GA come first, to be interrupted."""
    steps = {"nes": 100, "ga": 100, "anneal": 30}
    lengths = dict.fromkeys(("truncated-gold", "padded-weil", "sidelnikov", "z4"), 30)  # they do not exist at 31
    tables = "".join(
        f"[methods.{method}]\nsteps = {steps.get(method, 20)}\nlengths = [{lengths.get(method, 31)}]\n"
        for method in METHODS
        if method not in ("zero-zone", "barker", "legendre")  # each of these needs an objective of its own
    )

    def write(slow=0, **top):
        first = f'[methods.slow]\nmethod = "ga"\nsteps = {slow}\nlengths = [31]\n' if slow else ""
        return write_job(first + tables, lengths=[31, 30], **top)

    return write


@pytest.fixture(scope="session")
def undisturbed():
    """The chips of each run of a job file, by run id, from a plain loop in this process."""

    def search_all(job):
        chips = {}
        for run in expand(read_job(job), job.parent).runs:
            table = run.cell.table
            search = Search(run.cell.problem, table.keys.method, table.parameters, table.budget, generator_seed(run.id))
            search.advance()
            chips[run.id] = pack_chips(search.outcome().family)
        return chips

    return search_all


@pytest.fixture(scope="session")
def stored_chips():
    """The chips in a results folder, by run id. Fails if any table has a run twice, or lacks one that another has."""

    def read(results):
        runs, chips, history = (Folder(results).read_table(name).to_pandas() for name in ("runs", "chips", "history"))
        assert runs["run_id"].is_unique
        assert not history.duplicated(["run_id", "step"]).any()
        assert sorted(runs["run_id"]) == sorted(chips["run_id"]) == sorted(set(history["run_id"]))
        return dict(zip(chips["run_id"], chips["chips"], strict=True))

    return read


CLIMB = """
from my_moves import flipped
from spreadsearch.metrics.exact.score import score
from spreadsearch.search.searcher import Searcher
from spreadsearch.settings import Settings

class Flips(Settings):
    flips: int = 1

class Climb(Searcher):
    Parameters = Flips

    @classmethod
    def memory_bytes(cls, problem, parameters):
        return 1000

    @classmethod
    def step_seconds(cls, problem, parameters):
        return 1e-3

    def step(self, stage):
        family = flipped(self.best, self.parameters.flips, self.random) if stage.spent else self.random_family()
        self.offer(family, score(self.problem, family))
"""
MOVES = """
def flipped(family, count, random):
    family = family.copy()
    family.flat[random.integers(family.size, size=count)] *= -1
    return family
"""


@pytest.fixture(scope="session")
def write_method():
    """Writes a user's method `MyMethods:Climb`, with a line added, and a module that it imports. Gives their paths."""

    def write(folder, addition=""):
        files = {folder / "MyMethods.py": CLIMB + addition, folder / "my_moves.py": MOVES}
        for path, text in files.items():
            path.write_text(text)
        return list(files)

    return write
