"""Grows real sequences into a large synthetic database, the same every time.

Copy 0 is the real file. In each other copy, one record in twenty is a relative of the real one, with 10 to 70% of its
residues replaced. The others are decoys: reversed and locally resampled, which keeps their length and their stretches
of low complexity. Plain repetition would mislead every filter and threshold.
"""

import multiprocessing
from functools import cache, partial
from pathlib import Path

import numpy as np
from inputs import Record, fasta, records

SEED = 1
RESAMPLED_WITHIN = 10


@cache
def originals(source: Path) -> list[Record]:
    return records(source.read_bytes())


def variant(source: Path, copy: int) -> bytes:
    real = originals(source)
    if copy == 0:
        return fasta(real)
    residues = np.frombuffer(b"".join(sequence for _, sequence in real), np.uint8)
    lengths = np.array([len(sequence) for _, sequence in real])
    ends, size, chance = np.cumsum(lengths), len(residues), np.random.default_rng([SEED, copy])
    first, last = np.repeat(ends - lengths, lengths), np.repeat(ends - 1, lengths)
    places = first + last - np.arange(size) + chance.integers(-RESAMPLED_WITHIN, RESAMPLED_WITHIN + 1, size)
    replaced = np.where(chance.random(len(real)) < 0.05, chance.uniform(0.1, 0.7, len(real)), 1.0)
    is_replaced = chance.random(size) < np.repeat(replaced, lengths)
    text = np.where(is_replaced, residues[np.clip(places, first, last)], residues).tobytes()
    spans = zip(real, ends.tolist(), strict=True)
    return fasta((b"c%d_%s" % (copy, title), text[end - len(sequence) : end]) for (title, sequence), end in spans)


def grow(source: Path, copies: int, target: Path) -> None:
    with multiprocessing.get_context("fork").Pool() as pool, target.open("wb") as file:
        file.writelines(pool.imap(partial(variant, source), range(copies)))
