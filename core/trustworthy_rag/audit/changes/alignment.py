"""Which sentences of a document became which: kept, moved, edited, split, joined, added or removed."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from trustworthy_rag.audit.changes.diff import Gap, common, gaps
from trustworthy_rag.audit.changes.matching import nearly_same
from trustworthy_rag.audit.changes.version import Version
from trustworthy_rag.text.words import content_words

_LINKING_SHARE = 0.5  # of the shorter sentence's content words, found in order in the other
_LONGEST_REWRITE = 3  # sentences a side; longer stretches with nothing in common are compared one by one


class Edit(NamedTuple):
    """Sentence indices. An empty range says where the missing side would be."""

    old: range
    new: range
    moved: bool = False


def align(old: Version, new: Version) -> list[Edit]:
    """In the order of the new text. Sentences that stayed as and where they were are left out."""
    open_gaps = [gap for gap in gaps(old.keys, new.keys) if not old.excerpt(gap.old).same_as(new.excerpt(gap.new))]
    old_left = {index for gap in open_gaps for index in gap.old}
    new_left = {index for gap in open_gaps for index in gap.new}
    edits: list[Edit] = []

    def take(found: Iterator[Edit]) -> None:
        for edit in list(found):
            edits.append(edit)
            old_left.difference_update(edit.old)
            new_left.difference_update(edit.new)

    take(_moved(old, new, old_left, new_left))
    for gap in open_gaps:
        take(_linked(old, new, [i for i in gap.old if i in old_left], [i for i in gap.new if i in new_left]))
    old_texts = {index: old.keys[index][0] for index in sorted(old_left)}
    new_texts = {index: new.keys[index][0] for index in sorted(new_left)}
    take(Edit(range(i, i + 1), range(j, j + 1)) for i, j in nearly_same(old_texts, new_texts, {}))
    follows = {edit.old.stop: edit.new.stop for edit in edits if not edit.moved}
    for gap in open_gaps:
        take(_unlinked(_runs(old, gap.old, old_left), _runs(new, gap.new, new_left), gap, follows))
    changed = [edit for edit in edits if edit.moved or not old.excerpt(edit.old).same_as(new.excerpt(edit.new))]
    return sorted(changed, key=lambda edit: (edit.new.start, edit.new.stop, edit.old.start))


def _moved(old: Version, new: Version, old_left: set[int], new_left: set[int]) -> Iterator[Edit]:
    waiting: defaultdict[tuple[str, str], deque[int]] = defaultdict(deque)
    for index in sorted(old_left):
        waiting[old.keys[index]].append(index)
    moves: list[Edit] = []
    for index in sorted(new_left):
        if queue := waiting.get(new.keys[index]):
            source = queue.popleft()
            if moves and (moves[-1].old.stop, moves[-1].new.stop) == (source, index):
                last = moves.pop()
                moves.append(Edit(range(last.old.start, source + 1), range(last.new.start, index + 1), moved=True))
            else:
                moves.append(Edit(range(source, source + 1), range(index, index + 1), moved=True))
    yield from moves


def _linked(old: Version, new: Version, old_indices: list[int], new_indices: list[int]) -> Iterator[Edit]:
    """Words are aligned across sentence ends, so a sentence that was split or joined stays one edit."""
    old_words = [(word, index) for index in old_indices for word in content_words(old.keys[index][0])]
    new_words = [(word, index) for index in new_indices for word in content_words(new.keys[index][0])]
    old_sizes, new_sizes = Counter(index for _, index in old_words), Counter(index for _, index in new_words)
    kept = common([word for word, _ in old_words], [word for word, _ in new_words])
    links: list[Edit] = []
    for (i, j), count in Counter((old_words[a][1], new_words[b][1]) for a, b in kept).items():
        if count < _LINKING_SHARE * min(old_sizes[i], new_sizes[j]):
            continue
        if not links or (i >= links[-1].old.stop and j >= links[-1].new.stop):
            links.append(Edit(range(i, i + 1), range(j, j + 1)))
        elif i <= links[-1].old.stop and j <= links[-1].new.stop:
            links[-1] = Edit(range(links[-1].old.start, i + 1), range(links[-1].new.start, j + 1))
    yield from links


def _runs(version: Version, indices: range, left: set[int]) -> list[range]:
    """Neighbouring sentences of one paragraph or item."""
    runs: list[range] = []
    for index in filter(left.__contains__, indices):
        adjacent = runs and runs[-1].stop == index and version.paragraphs[index - 1] == version.paragraphs[index]
        if adjacent and not version.opens_item(index):
            runs[-1] = range(runs[-1].start, index + 1)
        else:
            runs.append(range(index, index + 1))
    return runs


def _unlinked(old_runs: list[range], new_runs: list[range], gap: Gap, follows: dict[int, int]) -> Iterator[Edit]:
    """Text that stands exactly where other text stood is its rewrite, however few words they share."""
    starting = {run.start: run for run in new_runs}
    point = gap.new.start
    for run in old_runs:
        point = point if run.start == gap.old.start else follows.get(run.start, point)
        rewrite = starting.pop(point, None)
        if rewrite is None:
            yield Edit(run, range(point, point))
            continue
        point = rewrite.stop
        if max(len(run), len(rewrite)) <= _LONGEST_REWRITE:
            yield Edit(run, rewrite)
        else:
            yield from (Edit(run[at : at + 1], rewrite[at : at + 1]) for at in range(max(len(run), len(rewrite))))
    yield from (Edit(range(gap.old.stop, gap.old.stop), run) for run in starting.values())
