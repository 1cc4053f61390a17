"""The verifier's F1, and its own stemmer against NLTK's."""

import itertools
import random
import re
from pathlib import Path

import pytest
from nltk.stem import PorterStemmer

from verifier.numbers.measures import compile_measures
from verifier.numbers.stemmer import stem

ROOT = Path(__file__).parents[2]
SUFFIXES = re.findall(
    r"\w+",
    """s ss sses ies ied eed ed ing at bl iz y ly ational tional enci ency anci izer abli bli bly alli ally entli
    eli ousli ization ation ator alism iveness fulness ousness aliti iviti biliti bility fulli fully lessli logi logy
    ogi icate ative alize iciti ical ful ness al ance ence er ic able ible ant ement ment ent ion sion tion ou ism
    ate iti ous ive ize e l ll""",
)


def disagreements(words):
    theirs = PorterStemmer().stem
    return {word: (stem(word), theirs(word)) for word in words if stem(word) != theirs(word)}


def test_generated_words_have_nltks_stems():
    draw, words = random.Random(1980), set()
    while len(words) < 150_000:
        letters = draw.choices("aaeeiiouyyybcdghllmnprssttwxz1é", k=draw.randrange(7))
        letters += letters[-1:] * (draw.random() < 0.2)
        words.add("".join(letters + draw.choices(SUFFIXES, k=draw.randrange(4))))
    assert disagreements(words) == {}


def test_every_short_start_before_every_suffix_has_nltks_stem():
    starts = ["".join(each) for size in range(4) for each in itertools.product("aeybltsw", repeat=size)]
    assert disagreements(start + suffix for start in starts for suffix in ["", *SUFFIXES]) == {}


def test_the_words_of_the_docs_and_corpora_have_nltks_stems():
    paths = [path for folder in ("docs", "corpora") for path in (ROOT / folder).rglob("*") if path.is_file()]
    words = {word for path in paths for word in re.findall(r"\w+", path.read_text("utf-8", "ignore").lower())}
    assert {"skies", "dying", "innings", "howe"} < words  # The page on measures lists the fixed stems.
    assert disagreements(words) == {}


def test_a_very_long_word_is_stemmed():
    assert stem("y" * 100_000 + "ness") == "y" * 100_000


def f1(reply, *facts):
    events = [{"type": "message", "content": text} for text in ([] if reply is None else ["Paris", reply])]
    gold = {"facts": {str(number): {"group": "g"} | fact for number, fact in enumerate(facts)}}
    return compile_measures({"it": {"f1": "g", "where": {"type": "message"}}})(events, gold)["it"]


@pytest.mark.parametrize(
    ("reply", "value", "scoring", "score"),
    [
        ("By DANCING!", "dances", None, 2 / 3),
        ("the cat and a dog", "An cat, dog", None, 1),
        ("sand-and-sea", "sandandsea", None, 1),
        ("x’a’y", "x’ ’y", None, 1),
        ("go go go", "go go stop", None, 2 / 3),
        ("the", "the", None, 0),
        (None, "Paris", None, 0),
        ("Rome", "Paris", None, 0),
        ("red, dark blue", "blue, red, green", "parts", (2 / 3 + 1 + 0) / 3),
        ("red", "red,", "parts", 1 / 2),
        ("yes", "yes; she said so", "first_part", 1),
        ("yes", "yes; she said so", "unheard of", 2 / 5),
        ("That is NOT MENTIONED.", "x", "abstains", 1),
        ("No information available", "x", "abstains", 1),
        ("x", "x", "abstains", 0),
    ],
)
def test_the_score_of_one_fact(reply, value, scoring, score):
    assert f1(reply, {"value": value, "scoring": scoring}) == pytest.approx(score)


def test_the_mean_is_over_the_facts_that_have_text():
    assert f1("red", {"value": "red"}, {"value": "blue"}, {"value": 7}) == 0.5
    assert f1("7", {"value": 7}) is None
    assert f1("red") is None
