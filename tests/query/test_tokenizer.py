import pytest

from helpers import write
from token_logs import write_tokenizer
from warehouse.errors import WarehouseError
from warehouse.query.tokenizer import token_texts

pytest.importorskip("tokenizers")


def test_byte_level_tokens(tmp_path):
    decoder = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
    path = write_tokenizer(tmp_path, ["Ġthe", "Ċ", "Ã©", "Ã"], decoder)
    assert token_texts(path, [0, 1, 2, 3, 9]) == [" the", "\n", "é", "Ã", "<unknown id 9>"]


def test_sentencepiece_tokens_keep_their_space(tmp_path):
    write_tokenizer(tmp_path, ["▁the", "re"], {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"})
    assert token_texts(str(tmp_path), [0, 1]) == [" the", "re"]


def test_a_wrong_file_is_named(tmp_path):
    with pytest.raises(WarehouseError, match=r"There is no .*absent"):
        token_texts(str(tmp_path / "absent"), [0])
    with pytest.raises(WarehouseError, match="that can be read"):
        token_texts(str(write(tmp_path / "other.json", "{}")), [0])
