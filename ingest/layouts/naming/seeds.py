"""Proposes which number in a path is the seed. A *slot* is the same number in siblings that are otherwise alike."""

import re
from collections import Counter
from enum import IntEnum
from functools import partial
from itertools import chain

from warehouse.ingest.groups import grouped
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.name import Number, Span, count_from_one, look_like_seeds, numbers_in, without_ids
from warehouse.ingest.layouts.naming.node import Node
from warehouse.ingest.layouts.template import literal
from warehouse.ingest.words import is_held_out

_DEEPEST_BELOW_A_SEED = 2


class Basis(IntEnum):
    """The evidence that a number is a seed, the strongest first."""

    WORD = 0  # seed42
    EVALUATION = 1  # eval_seed42
    STATED = 2  # the logs below state that seed
    RUN = 3  # run3
    LETTER = 4  # s3
    ONE_EVALUATION = 5  # eval_seed42, with no other beside it
    GUESS = 6  # the numbers are those that people use for seeds


class _Slot:
    def __init__(self, members: list[tuple[Node, Number]]) -> None:
        self.members = members
        self.values = sorted({number.value for _, number in members})
        # Each seed that the logs below a member state, with the member's number.
        self.stated = {(seed, number.value) for node, number in members for seed in node.stated_seeds}


def mark_seeds(nodes: list[Node]) -> None:
    for node in nodes:
        _mark_listed_seeds(node)
    numbers = ((node, number) for node in nodes if not node.name.spans for number in numbers_in(node.name.text))
    slots = [_Slot(members) for members in grouped(numbers, lambda each: _slot_key(*each)).values()]
    best: dict[Node, tuple[Basis, Number]] = {}
    varying = {member for slot in slots if len(slot.values) > 1 for member in slot.members}

    def weakness(node: Node, found: tuple[Basis, Number]) -> tuple[Basis, bool, int]:
        return found[0], (node, found[1]) not in varying, -found[1].start

    for near in grouped(slots, lambda slot: _neighbourhood(*slot.members[0])).values():
        varied = Counter(tuple(slot.values) for slot in near if len(slot.values) > 1)
        for slot in near:
            for node, number in slot.members:
                basis = _basis(node, number, slot, varied)
                if basis is not None and not _is_too_high(node, basis, bool(varied)):
                    best[node] = min((basis, number), best.get(node, (basis, number)), key=partial(weakness, node))
    # One who marks a seed in some names marks it in their siblings too.
    with_marks = {node.parent for node, (_, number) in best.items() if number.says != "nothing"}
    best = {node: each for node, each in best.items() if each[0] != Basis.GUESS or node.parent not in with_marks}
    # A path keeps only its best seed: of equally good ones the last, at the first name that holds it.
    for leaf in (node for node in nodes if not node.children):
        found = {node: (best[node][0], best[node][1].value) for node in leaf.chain if node in best}
        wanted = min(reversed(found.values()), key=lambda each: each[0], default=None)
        for node in found.keys() - {next((node for node in found if found[node] == wanted), None)}:
            del best[node]
    for node, (basis, number) in best.items():
        node.seed = number
        node.name.mark_seed(number)
        if basis == Basis.GUESS or (basis == Basis.RUN and not node.name.rest):
            node.doubt = "guessed_seed"
    _mark_echoes(nodes)
    _mark_repeats(slots)
    _doubt_counts(slots)


def _mark_listed_seeds(node: Node) -> None:
    """`ppo_seed1_2_3.json` only lists the seeds that it holds."""
    if node.is_file and len(node.logs) > 1:
        listed = numbers_in(node.name.text)[-len(node.stated_seeds) :]
        if len(listed) > 1 and {number.value for number in listed} == node.stated_seeds:
            node.name.mark(Span(listed[0].start - len(listed[0].seed_word), listed[-1].end, "noise"))


def _mark_repeats(slots: list[_Slot]) -> None:
    """Beside a seed, `fold2` and `eval_seed3` are measurements of that run. Folds of just one seed are runs.

    A shard of a list of examples is a measurement too, with or without a seed.
    """
    for slot in (slot for slot in slots if len(slot.values) > 1):
        for node, number in slot.members:
            is_shard = _is_shard(node, number, slot)
            word, is_fold = number.marker, number.seed_word.lower().startswith("fold")
            is_repeat = number != node.seed and (is_fold or _is_of_evaluation(node, number))
            if is_shard or (is_repeat and all(leaf.seed_node for leaf in node.leaves())):
                are_runs = is_fold and node.parent and not node.parent.seed_node and len(node.parent.seeds_below) == 1
                hole = "{seed}" if are_runs else "{repeat}"
                node.name.mark(Span(number.start - len(word), number.end, "noise", literal(word) + hole))


def _is_shard(node: Node, number: Number, slot: _Slot) -> bool:
    """Shards count up one by one, and processes from 0. `rank1` and `rank2` are a LoRA's."""
    is_of_examples = node.is_file and all(log.format == "examples" for log in node.logs)
    is_setting = "rank" in number.marker.lower() and slot.values[0] > 0
    return is_of_examples and words.means(number.marker, "shard") and count_from_one(slot.values) and not is_setting


def _is_of_evaluation(node: Node, number: Number) -> bool:
    """`gsm8k_eval_seed3` or `seed1_sampling_seed3`, but not `rejection_sampling_seed3`."""
    before = node.name.text[: number.start - len(number.marker)]
    said = words.words_of(re.split(r"\d", before)[-1]) if number.says == "seed" else ()
    return bool(said) and words.means(said[-1], "held_out") and (len(said) == 1 or is_held_out(said[-1]))


def _doubt_counts(slots: list[_Slot]) -> None:
    """`ppo1`, `ppo2` and `ppo3` may be repeats, or versions."""
    for slot in (slot for slot in slots if len(slot.values) > 2 and count_from_one(slot.values)):
        for node, number in slot.members:
            has_seeds = node.stated_seeds or any(leaf.seed_node for leaf in node.leaves())
            if number.end == len(node.name.text) and number.says == "other" and not has_seeds:
                node.doubt = "split_seeds"


def _mark_echoes(nodes: list[Node]) -> None:
    """In `seed1/ppo_1.json` and `ppo_seed1_vs_sft_seed1`, a number that follows the seed is that seed again."""
    numbers = [
        (node, top, number)
        for node in nodes
        if (top := node.seed_node)
        for number in numbers_in(node.name.text)
        if top is not node or (number != node.seed and number.says == "seed")
    ]
    for same in grouped(numbers, lambda each: (each[1].parent, each[0].depth, each[2].marker)).values():
        pairs = {(top.seed and top.seed.value, number.value) for _, top, number in same}
        if all(seed == value for seed, value in pairs) and (len(pairs) > 1 or same[0][2].says == "seed"):
            for node, top, number in same:
                word, digits = number.seed_word, "?" * (number.end - number.start) if top is node else "*"
                node.name.mark(Span(number.start - len(word), number.end, "noise", literal(word) + digits))


def _basis(node: Node, number: Number, slot: _Slot, nearby: Counter[tuple[int, ...]]) -> Basis | None:
    """`nearby` has the values of each slot around it that varies, its own too."""
    if number.says == "seed":
        of_evaluation = Basis.EVALUATION if len(slot.values) > 1 else Basis.ONE_EVALUATION
        return of_evaluation if _is_of_evaluation(node, number) else Basis.WORD
    if len(node.stated_seeds) > 1:
        return None
    is_telling = len(slot.values) > 1 or number.says in ("run", "letter") or number.value > 9999
    if slot.stated and is_telling and all(seed == value for seed, value in slot.stated):
        return Basis.STATED
    if len({seed for seed, _ in slot.stated}) > 1:
        return None
    if number.says == "run" and number.value < 1000 and (nearby or number.end == len(node.name.text)):
        return Basis.RUN
    least_size = 8 if len(slot.values) > 1 else 64
    are_sizes = all(value >= least_size and value.bit_count() == 1 for value in slot.values)
    if number.says == "letter" and not are_sizes and (nearby or _extends_another_name(node, number)):
        return Basis.LETTER
    # Where all the logs state one seed, numbers that count are more likely settings.
    is_guessed = number.says == "nothing" and (
        look_like_seeds(slot.values, 0 if slot.stated else nearby[tuple(slot.values)])
        or (not slot.stated and _count(slot.values, nearby))
    )
    return Basis.GUESS if is_guessed else None


def _extends_another_name(node: Node, number: Number) -> bool:
    """`ppo_s1` lies in the folder `ppo`, or beside a first run that is called just that, or beside `ppo_seed2`."""
    if not (parent := node.parent):
        return False
    head = node.name.text[: number.start - len(number.marker)]
    spelled_out = re.compile(rf"{re.escape(head)}seed[-_=]?\d" + (r"\d" if number.value > 9 else r"(?!\d)"))
    return head[:-1] in (parent.name.text, *parent.child_names) or any(map(spelled_out.match, parent.child_names))


def _count(values: list[int], nearby: Counter[tuple[int, ...]]) -> bool:
    """Whether several arms count from 0 or 1, or one does beside one with seeds, and these are among their numbers."""
    counts = [each for each in nearby if count_from_one(each)]
    n_arms = sum(nearby[each] for each in nearby if each in counts or look_like_seeds(each))
    return n_arms > 1 and set(values) <= set(chain.from_iterable(counts))


def _is_too_high(node: Node, basis: Basis, varies_nearby: bool) -> bool:
    """A folder far above the logs, such as `/scratch/run2/` or `seed5_project/`, is no run's."""
    if basis <= Basis.EVALUATION and varies_nearby:
        return False
    depths = [
        sum(not (each.is_file or each.is_generic()) for each in leaf.chain[node.depth + 1 :]) for leaf in node.leaves()
    ]
    return (max if basis <= Basis.EVALUATION else min)(depths) > _DEEPEST_BELOW_A_SEED


def _slot_key(node: Node, number: Number) -> tuple[str, str, str]:
    text, parent = node.name.text, node.parent
    after = without_ids(text[number.end :])
    after = re.sub(r"[a-z]*\d[a-z\d]*", "#", after) if number.says == "letter" else after
    return parent.shape if parent else "", without_ids(text[: number.start]), after


def _neighbourhood(node: Node, number: Number) -> tuple[str, int, str, bool]:
    """Slots of other arms: equally deep, below one folder three levels up, and spelled alike."""
    spelling = without_ids(node.name.text[number.end :]) if number.says == "nothing" else number.marker.lower()
    return node.chain[-4].shape if node.depth > 2 else "", node.depth, spelling, number.start == 0
