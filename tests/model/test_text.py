import io
import random
import unicodedata

import nltk
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from toy import SENTENCES

from twigline import InputError, LimitError
from twigline.model import files
from twigline.model.segments import (
    MAX_SENTENCE_TOKENS,
    join,
    segment_sentences,
    segment_text,
    text_blocks,
)
from twigline.model.tokens import GAP, RULES, tokenise

AWKWARD = [
    *"()[]{}.'’\"-\n\r \t\0\x85\xa0\u200d\u0301\ufeff\\",
    "n't",
    "http://",
    "👩‍🚀",
    "-LRB-",
    "a",
]
TEXTS = st.lists(st.characters(codec="utf-8") | st.sampled_from(AWKWARD), max_size=30).map("".join)


def sentences_of(text):
    return join([*segment_text(text_blocks(text))]).texts


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("We can't, won’t or cannot.", "We ca n't , wo n’t or can not ."),
        ("Hes sure youre not, im told", "He s sure you re not , i m told"),
        ("a well-known e-mail", "a well - known e-mail"),
        ("Dr. O'Neil's $1,024.50 (5%)", "Dr. O'Neil 's $ 1,024.50 ( 5 % )"),
        ("Mail jo@example.org, at 9:30.", "Mail jo@example.org , at 9:30 ."),
        ("(see https://example.com/a_(b)?q=1).", "( see https://example.com/a_(b)?q=1 ) ."),
        ("Go👩‍🚀🇮🇸!! :-)", "Go 👩‍🚀 🇮🇸 !! :-)"),
        ("See p. 7. Age: 25. Done. 2. Go", "See p. 7 . Age : 25 . Done . 2. Go"),
        ("the U.S. and AT&T... wait--no", "the U.S. and AT&T ... wait -- no"),
    ],
)
def test_tokens_follow_the_treebank(text, tokens):
    assert tokenise(text).words == tokens.split()


@pytest.mark.parametrize(
    "sentences",
    [
        ["Mr. Hale met J. R. Ward at 5 p.m. on Monday.", "They talked."],
        ["“We can’t stay.”", "The door closed."],
        ['"Why not?" she asked.', "Nobody knew."],
        ["Bring two things: 1. a torch and 2. a map."],
        ["It opened on Nov. 29.", "See Fig. 2.", "The score was: 12.", "Nobody came."],
        ["He left the U.S. Senate for Acme Inc.", "Her dose of vitamin C.", "It helped."],
        ["B. The case of Ames vs. The Crown went to Dr. He on Monday."],
        ["The boat left\n the harbour \r\n before dawn.", "It sank."],
    ],
)
def test_sentences_are_found(sentences):
    assert sentences_of(" ".join(sentences)) == sentences


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\n \t\n", "\r\r", "\u2029"])
def test_a_blank_line_ends_a_sentence(gap):
    assert sentences_of(f"A heading{gap}and its text") == ["A heading", "and its text"]


def test_where_a_stream_is_cut_makes_no_difference():
    chance = random.Random(0)
    text = "".join(
        chance.choice(SENTENCES) + chance.choice([" ", "\n", "\n\n"]) for _ in range(2000)
    )
    whole = join([*segment_text([text])])
    streamed = join([*segment_text(text[at : at + 997] for at in range(0, len(text), 997))])
    assert (streamed.texts, streamed.starts.tolist()) == (whole.texts, whole.starts.tolist())


@settings(max_examples=300)
@given(TEXTS)
def test_any_text_gives_trees_that_account_for_it(fast, text):
    covered = [0] * len(text)
    for sentence in fast.parse(text):
        assert len(nltk.Tree.fromstring(str(sentence.tree)).leaves()) == len(sentence.tokens)
        assert len(str(sentence.tree).splitlines()) == 1
        for token in sentence.tokens:
            assert text[token.start : token.end] == token.text
            for at in range(token.start, token.end):
                covered[at] += 1
    for character, count in zip(text, covered, strict=True):
        assert count == 1 or (count == 0 and regex.match(r"[\s\p{Cc}\p{Cf}]", character))


EDGES = [
    "1.",
    "w/",
    "th-",
    "No.",
    "A.",
    "et",
    "al.",
    "and",
    "'s",
    ".5",
    "@a",
    "b",
    ".",
    ";",
    "(",
    " ",
]


@settings(max_examples=500)
@given(st.lists(TEXTS | st.lists(st.sampled_from(EDGES), max_size=3).map("".join), max_size=4))
def test_a_strings_tokens_do_not_depend_on_its_neighbours(strings):
    alone = [word for string in strings for word in segment_sentences([string]).words]
    assert segment_sentences(strings).words == alone


@pytest.mark.parametrize("text", ["Fill the glass. 3.", "Tea w/", "See fig."])
def test_a_final_newline_makes_no_difference(text):
    assert join([*segment_text([text])]).words == join([*segment_text([text, "\n"])]).words


@settings(max_examples=60)
@given(st.lists(TEXTS.filter(bool), min_size=1, max_size=5))
def test_any_tokens_are_kept_as_given(parser, tokens):
    (sentence,) = parser.parse_tokens([tokens])
    assert [token.text for token in sentence.tokens] == tokens
    assert len(sentence.tree.to_nltk().leaves()) == len(tokens)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("“I can’t,” said Jo’s aunt.", "\"I can't,\" said Jo's aunt."),
        ("Zoë left the café.", unicodedata.normalize("NFD", "Zoë left the café.")),
        ("The boat left\n the harbour \r\n before dawn.", "The boat left the harbour before dawn."),
    ],
)
def test_spelling_does_not_change_structure(parser, one, other):
    (first,), (second,) = parser.parse(one), parser.parse(other)
    second.tree.words = first.tree.words
    assert first.tree == second.tree


@pytest.mark.parametrize("unit", ["x", "word ", "(", '"', ". ", "a-", "\u0301", "a@", " "])
def test_a_long_run_of_anything_is_kept_or_clearly_refused(fast, unit):
    text = "So " + unit * (30_000 // len(unit))
    sentences = fast.parse(text)
    assert "".join(word for each in sentences for word in each.tree.words) == text.replace(" ", "")
    assert max(len(each.tree.words) for each in sentences) <= MAX_SENTENCE_TOKENS
    if len(sentences) > 1:
        with pytest.raises(LimitError, match="2000 tokens in sentence 0"):
            fast.parse_sentences([text])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_files_read_alike_however_saved(tmp_path, monkeypatch, encoding, ending):
    monkeypatch.setattr(files, "_BLOCK_BYTES", 3)
    lines = ["Zoë’s here", "", "last"]
    (tmp_path / "a").write_bytes(ending.join(lines).encode(encoding))
    assert [*files.read_lines(tmp_path / "a", encoding.removesuffix("-sig"))] == lines


def test_bytes_that_do_not_decode_name_the_file_and_the_option():
    with pytest.raises(InputError, match=r"notes\.txt .* --encoding"):
        [*files.read_blocks(io.BytesIO(b"caf\xe9"), "notes.txt")]


def test_shortcuts_find_the_tokens_that_the_rules_would():
    by_rules = regex.compile(f"{GAP.pattern}({'|'.join(RULES)})")
    words = (
        "a I s n t m e v D 1 12 2024 www com co Dr mr No fig Mar et al do Ca Ai are were have nt "
        "can not gon na got ta lem me that She there you They re ve word anti less km LRB mailto"
    )
    parts = [*" " * 8, *"\n.,;:?!\"”“()'’-/@$_&", ". ", ". ", ": ", ", ", *words.split()]
    chance = random.Random(0)
    for _ in range(20_000):
        text = "".join(chance.choices(parts, k=chance.randint(2, 9)))
        assert tokenise(text).words == by_rules.findall(text), text
