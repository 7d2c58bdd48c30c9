import pytest

pytestmark = [pytest.mark.integration, pytest.mark.filterwarnings("default")]


@pytest.fixture(scope="module", params=[[], ["sentencizer"]], ids=["alone", "sentencizer"])
def nlp(request):
    import spacy

    pipeline = spacy.blank("en")
    for name in [*request.param, "twigline"]:
        pipeline.add_pipe(name)
    return pipeline


def test_spans_have_benepars_attributes(nlp):
    first, second = nlp("It rained. The dog chased a ball.").sents
    assert first._.labels == ("S",)
    assert second._.parse_string == (
        "(S (NP (DT The) (NN dog)) (VP (VBD chased) (NP (DT a) (NN ball))) (. .))"
    )
    subject, predicate, stop = second._.children
    assert (subject._.labels, stop._.labels) == (("NP",), ())
    assert predicate._.parse_string == "(VP (VBD chased) (NP (DT a) (NN ball)))"
    assert [each.text for each in predicate._.constituents] == [
        *("chased a ball", "chased", "a ball", "a", "ball")
    ]
    assert (second._.parent, subject._.parent, second[0]._.parent) == (None, second, subject)
    with pytest.raises(ValueError, match="not a constituent"):
        second[1:3]._.labels  # noqa: B018


def test_white_space_tokens_are_passed_over(nlp):
    (spaced,), (plain,) = (
        nlp("  The dog \n chased  a ball").sents,
        nlp("The dog chased a ball").sents,
    )
    assert spaced._.parse_string == plain._.parse_string
    assert [each.text for each in spaced._.children] == ["The dog", "chased  a ball"]


def test_pipe_matches_single_calls_and_documents_can_be_saved(nlp):
    from spacy.tokens import Doc

    def trees(doc):
        return [sentence._.parse_string for sentence in doc.sents]

    texts = ["Cats nap. Dogs (mostly) bark.\n\n", "", " \n", "Go"]
    docs = [*nlp.pipe(texts, batch_size=3)]
    assert [*map(trees, docs)] == [trees(nlp(text)) for text in texts]
    assert trees(Doc(nlp.vocab).from_bytes(docs[0].to_bytes())) == trees(docs[0])
