import pytest

from helpers import Landed, write


def landed(folder, *files):
    folder.mkdir(parents=True)
    for name in files:
        write(folder / name, "12345")
    return Landed(folder)


@pytest.mark.parametrize(
    ("files", "has_hf_weights", "has_weights"),
    [
        (["model.safetensors", "config.json"], True, True),
        (["pytorch_model-00001-of-00002.bin", "pytorch_model-00002-of-00002.bin"], True, True),
        (["actor/huggingface/model.safetensors", "data.pt"], True, True),
        (["actor/huggingface/config.json", "actor/model_world_size_2_rank_0.pt"], False, True),
        (["actor/dist_ckpt/__0_0.distcp"], False, True),
        (["global_step40/mp_rank_00_model_states.pt"], False, True),
        (["adapter_model.safetensors", "adapter_config.json"], False, True),
        (["critic/huggingface/model.safetensors", "critic/model_world_size_2_rank_0.pt", "data.pt"], False, False),
        (["actor/optim_world_size_2_rank_0.pt", "optimizer.pt", "training_args.bin", "rng_state.pth"], False, False),
        ([], False, False),
    ],
)
def test_weights_are_told_by_name(tmp_path, files, has_hf_weights, has_weights):
    folder = tmp_path / "global_step_40"
    (row,) = landed(folder, *files).rows("checkpoints")
    assert (row["step"], row["path"], row["size_bytes"]) == (40, str(folder.resolve()), 5 * len(files))
    assert (row["has_hf_weights"], row["has_weights"]) == (has_hf_weights, has_weights)


def test_a_missing_shard_means_no_weights(tmp_path):
    result = landed(tmp_path / "checkpoint-5", "model-00001-of-00003.safetensors", "model-00003-of-00003.safetensors")
    assert not result.rows("checkpoints")[0]["has_weights"]
    assert "2 of its 3" in result.issues[0]["cause"]


@pytest.mark.parametrize(("name", "file"), [("checkpoint-5", "m/results_2025.json"), ("step_5", "rollouts.bin")])
def test_outputs_filed_by_step_are_not_checkpoints(tmp_path, name, file):
    assert landed(tmp_path / name, file).status == "skipped"
