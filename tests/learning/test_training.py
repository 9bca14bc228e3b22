import pytest
import torch
from torch import nn

from spreadsearch.errors import InputError
from spreadsearch.learning.models import load_model, pack, unpack
from spreadsearch.learning.recipe import Recipe
from spreadsearch.learning.task import Examples, Task
from spreadsearch.learning.training import Training


class Halves(Task):
    """Is the first input above the second?"""

    name = "halves"
    Settings = Recipe

    def examples(self, split):
        inputs = torch.randn(100, 4, generator=torch.Generator().manual_seed(len(split)))
        return Examples(inputs, (inputs[:, 0] > inputs[:, 1]).long())

    def network(self):
        return nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(0.1), nn.Linear(8, 2))


def trained(device="cpu", **settings):
    training = Training(Halves(Recipe(**{"batch": 16, "epochs": 3, "rate": 0.03} | settings)), device)
    training.finish()
    return training


def test_the_model_file_holds_the_best_epoch_and_its_settings():
    training = trained(epochs=12)
    task, network = load_model(training.model(), Halves)
    best = max(point["validation_accuracy"] for point in training.progress.curve)
    assert task.settings == training.recipe
    assert task.assess(network, task.examples("validation"))[1] == best > 0.9


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("optimiser", ["adam", "sgd"])
def test_a_training_restored_at_every_step_ends_as_an_unbroken_one(optimiser, device):
    whole = trained(device, optimiser=optimiser, schedule="cosine", l1=1e-3)
    broken = Training(whole.task, device)
    while not broken.done:
        snapshot, broken = broken.snapshot(), Training(whole.task, device)
        broken.restore(snapshot)
        broken.advance(seconds=0)
    torch.testing.assert_close(broken.network.state_dict(), whole.network.state_dict())
    for key in ("train_loss", "validation_loss"):
        assert [p[key] for p in broken.progress.curve] == pytest.approx([p[key] for p in whole.progress.curve])


def test_the_callers_random_numbers_are_left_alone():
    before = torch.get_rng_state()
    load_model(trained().model(), Halves)
    assert torch.equal(torch.get_rng_state(), before)


def test_a_time_budget_ends_within_an_epoch_with_a_validated_model():
    training = trained(seconds=1e-9)
    assert [point["epoch"] for point in training.progress.curve] == [1 / 7]
    assert training.progress.kept == training.progress.curve[0]


def test_step_decay():
    curve = trained(epochs=5, schedule="step", decay_every=2).progress.curve
    assert [point["rate"] for point in curve] == pytest.approx([0.03, 0.03, 0.003, 0.003, 0.0003])


def test_l1_shrinks_the_weights_of_idle_inputs():
    plain, sparse = (trained(epochs=10, l1=l1).network[0].weight[:, 2:].abs().sum() for l1 in (0, 0.05))
    assert sparse < plain / 2


def test_divergence_is_named():
    with pytest.raises(InputError, match="lower the rate"):
        trained(optimiser="sgd", rate=1e30)


def test_files_that_are_not_this_tasks_models_are_refused():
    model = trained(epochs=1).model()
    weights, header = unpack(model, "model")
    for content, message in [
        (model[:-9], "damaged"),
        (b"0101", "damaged"),
        (pack(weights, header | {"task": "other"}), "halves study"),
        (pack(weights, header | {"format_version": 2}), "later release"),
        (pack({}, header), "do not fit"),
    ]:
        with pytest.raises(InputError, match=message):
            load_model(content, Halves)


class SteadyHalves(Halves):
    def network(self):
        return nn.Sequential(nn.Linear(4, 8, bias=False), nn.BatchNorm1d(8), nn.ReLU(), nn.Linear(8, 2))


@pytest.mark.gpu
@pytest.mark.parametrize("optimiser", ["adam", "sgd"])
def test_without_dropout_a_gpu_trains_as_a_cpu_does(optimiser):
    task = SteadyHalves(Recipe(batch=16, epochs=3, rate=0.03, l1=1e-3, optimiser=optimiser))
    cpu, gpu = Training(task), Training(task, "cuda")
    cpu.finish()
    gpu.finish()
    torch.testing.assert_close(gpu.network.cpu().state_dict(), cpu.network.state_dict(), rtol=1e-3, atol=1e-3)


def test_a_large_file_that_is_no_model_is_refused_unread(tmp_path):
    with (tmp_path / "capture.safetensors").open("wb") as file:
        file.truncate(1 << 40)
    with pytest.raises(InputError, match="not a spreadsearch model"):
        load_model(tmp_path / "capture.safetensors", Halves)
