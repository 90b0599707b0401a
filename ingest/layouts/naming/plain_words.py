"""Finds the words in paths that say what a file is, such as `train` and `metrics`, and so name no run."""

import re
from collections import defaultdict

from warehouse.ingest.groups import grouped
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.name import SLASH_IN_NAME, Span
from warehouse.ingest.layouts.naming.logs import clashing
from warehouse.ingest.layouts.naming.node import Node
from warehouse.ingest.layouts.naming.tree import Tree
from warehouse.ingest.layouts.template import SEPARATORS, literal
from warehouse.ingest.words import is_held_out

_FOLDER_IN_NAME = re.compile(f"[^{SLASH_IN_NAME}]+")
_WORD = re.compile(r"[^-_. ]+")

# The words of a name's core, and the plain ones at its ends.
Split = tuple[list[re.Match[str]], list[re.Match[str]]]


def mark_plain_words(tree: Tree) -> None:
    folders = [node for node in (tree.root, *tree.nodes) if node.children]
    for folder in folders:
        siblings = list(folder.children.values())
        _mark_stated_tasks(siblings)
        _mark_tasks_after_seeds(siblings)
        _mark_affixes(siblings)
        _mark_like_endings(siblings)
    files = grouped((node for node in tree.nodes if node.is_file), _kind_of_file)
    recurring = {kind for kind, same in files.items() if len({node.above(1) for node in same}) > 1}
    for folder in folders:
        children = list(folder.children.values())
        rivals = _rivals([child for child in children if child.is_file])
        is_trainers = any(child.text == "trainer_state.json" or _is_checkpoint(child) for child in children)
        n_wordless = len({child.name.rest for child in children if child.is_wordless} - {""})
        for node in children:
            rest = node.name.rest
            if not node.is_name and rest and not words.only(rest, "container"):
                # Generic words such as `best` and `last` name arms where nothing else does.
                holds_seeds = "_" not in rest and any(
                    each.seed and not each.name.rest for each in node.children.values()
                )
                node.is_name = holds_seeds or bool(node.seed and (not node.is_file or rest in rivals))
            elif node.is_name and node.is_file and not node.seed:
                # A file's name says nothing if each folder has that file, or if a trainer wrote the folder.
                is_baseline = words.means(rest, "arm_name") and bool(folder.seeds_below)
                is_telling = rest in rivals or is_baseline or _kind_of_file(node) not in recurring
                node.is_name = is_telling and not is_trainers
            elif node.is_name and node.is_wordless and not node.seed:
                node.is_name = n_wordless > 1


def mark_plain_folders(node: Node) -> None:
    """A run's name may be a path: `out/ppo_seed1/final` is a run of `ppo`."""
    if not node.seed or SLASH_IN_NAME not in node.name.text:
        return
    for part in _FOLDER_IN_NAME.finditer(node.name.text):
        meanings = ("container", "generic") if part.start() > node.seed.start else ("container",)
        if words.only(re.sub(r"\.[a-z]+$", "", part[0]), *meanings) and node.name.is_free(*part.span()):
            node.name.mark(Span(*part.span(), "plain", literal(part[0])))


def _kind_of_file(node: Node) -> tuple[str, int, Node | None]:
    return node.name.rest, node.depth, node.above(2)


def _is_checkpoint(node: Node) -> bool:
    is_step = not node.name.rest and any(span.kind == "step" for span in node.name.spans)
    return is_step and any(log.kind in ("checkpoint", "trainer_state") for log in node.logs)


def _rivals(nodes: list[Node], by_seed: bool = False) -> set[str]:
    """The rests of the siblings that log the same things."""
    entries = (
        (node.name.rest, (log.arm if log.is_table_row else None, by_seed and node.seed and node.seed.value), log)
        for node in nodes
        for log in node.logs
    )
    return clashing(entries) if len(nodes) > 1 else set()


def _mark_stated_tasks(siblings: list[Node]) -> None:
    """Where `ppo_maze_seed1.json` says that its task is `maze`, that word is no part of the arm."""
    for node in (node for node in siblings if node.is_file and node.logs[0].first_step is None):
        log = node.logs[0]
        tasks = {key.partition("/")[0] for key in log.keys} if "task" in log.layout else set()
        if len(tasks) == 1 and (node.seed or not log.is_table_row) and not words.means(min(tasks), "arm_name"):
            node.name.mark_word(tasks.pop())


def _mark_tasks_after_seeds(siblings: list[Node]) -> None:
    """`ppo_seed1_riddles.json` is of a task if another such ending is a known task's, or every arm has scores on it."""
    ends = {node: node.name.pieces()[-1] for node in siblings if node.is_file and node.seed and node.name.rest}
    if not all(node.seed and start >= node.seed.end for node, (start, _) in ends.items()):
        return
    texts = {node: node.name.text[start:end].strip(SEPARATORS) for node, (start, end) in ends.items()}
    tasks = {text for text in texts.values() if words.only(text, "task_name")}
    tasks -= {text for text in tasks if words.only(text, "container", "held_out", "generic")}
    others = {text for text in texts.values() if text not in tasks}
    if (tasks or _are_crossed(texts)) and not any(
        words.means(text, "arm_name", "size") or text.endswith(tuple(tasks)) for text in others
    ):
        for node, (_, end) in ends.items():
            node.name.mark(Span(end - len(texts[node]), end, "plain", literal(texts[node])))


def _are_crossed(endings: dict[Node, str]) -> bool:
    """Whether several arms each have final scores under the same several endings."""
    by_arm = grouped(endings, lambda node: node.name.rest.removesuffix(endings[node]))
    sets = [{endings[node] for node in same} for same in by_arm.values()]
    are_scores = all(log.first_step is None for node in endings for log in node.logs)
    are_arms = len(by_arm) > 1 and not any(words.means(arm, "model_name", "task_name") for arm in by_arm)
    are_words = not any(re.search(r"\d", text) or words.means(text, "model_name") for text in endings.values())
    return are_scores and are_arms and are_words and all(each == sets[0] and len(each) > 1 for each in sets)


def _mark_affixes(siblings: list[Node]) -> None:
    """`train_ppo_seed1.csv` and `ppo_seed1_eval.json` are files of one run, so such words at the ends are dropped."""
    split = {node: _split(node) if node.is_name and (node.seed or node.is_file) else ([], []) for node in siblings}
    if sum(node.is_file for node in siblings) > 1:
        _split_off_recurring(split)
    if not any(ends for _, ends in split.values()):
        return
    cores = {node: _joined(split[node][0] or list(_WORD.finditer(node.name.rest))) for node in siblings}
    for nodes in grouped(siblings, cores.__getitem__).values():
        cut = [node for node in nodes if split[node][1]]
        is_shared, rivals = len({node.name.rest for node in nodes}) > 1, _rivals(nodes * bool(cut), by_seed=True)
        for node in cut:
            affixes = split[node][1]
            text = " ".join(word[0] for word in affixes)
            is_after_seed = node.seed and affixes[0].start() > node.seed.start
            is_plain = is_shared or is_after_seed or (node.is_file and words.only(text, "container", "affix"))
            if is_plain and (node.name.rest not in rivals or words.only(text, "task_name", "container")):
                for word in affixes:
                    node.name.mark(Span(*word.span(), "plain", literal(word[0])))


def _mark_like_endings(siblings: list[Node]) -> None:
    """`base_gsm8k.json` beside `ppo_seed1_gsm8k.json` is a file of `base`."""
    seeded = (node.name for node in siblings if node.seed)
    endings = {name.text_of(span) for name in seeded for span in name.spans if span.kind == "plain"}
    for name in (node.name for node in siblings if node.is_file and not node.seed):
        ending = max((text for text in endings if name.text.endswith((f"_{text}", f"-{text}"))), key=len, default="")
        if ending and name.is_free(start := len(name.text) - len(ending), len(name.text)):
            name.mark(Span(start, len(name.text), "plain", literal(ending)))


def _split_off_recurring(split: dict[Node, Split]) -> None:
    """`ppo_timing` and `dpo_timing` beside `ppo` and `dpo` are more files of those runs, if they log other things."""
    own = {node: {key for log in node.logs if log.format != "examples" for key in log.keys} for node in split}
    keys: defaultdict[str, set[str]] = defaultdict(set)
    for node, (core, _) in split.items():
        keys[_joined(core)] |= own[node]
    by_words: defaultdict[str, dict[Node, Split]] = defaultdict(dict)
    for node, (core, ends) in split.items():
        cuts = [(core[:-2], core[-2:]), (core[:-1], core[-1:]), (core[2:], core[:2]), (core[1:], core[:1])]
        for kept, more in cuts if node.is_file else ():
            if kept and keys.get(_joined(kept)) and own[node].isdisjoint(keys[_joined(kept)]):
                by_words[_joined(more)][node] = kept, sorted([*ends, *more], key=re.Match.start)
    for text, shorter in by_words.items():
        if len({_joined(kept) for kept, _ in shorter.values()}) > 1 and not words.means(text, "arm_name"):
            split |= shorter


def _joined(found: list[re.Match[str]]) -> str:
    return "_".join(word[0] for word in found)


def _split(node: Node) -> Split:
    found = [word for start, end in node.name.pieces() for word in _WORD.finditer(node.name.text, start, end)]
    kept = [place for place, word in enumerate(found) if not _is_plain(word, node)]
    if not kept:
        return [], []
    return found[kept[0] : kept[-1] + 1], [*found[: kept[0]], *found[kept[-1] + 1 :]]


def _is_plain(word: re.Match[str], node: Node) -> bool:
    is_after_seed = node.seed is not None and word.start() > node.seed.start
    meanings = ["container"]
    meanings += ["generic"] * (node.is_file or is_after_seed) + ["file"] * node.is_file
    meanings += ["task_name"] * (node.is_file and is_after_seed)
    return word[0].lower() in ("test", "dev") or is_held_out(word[0]) or words.only(word[0], *meanings)
