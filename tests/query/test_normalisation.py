import pytest

from streamd.errors import InvalidError
from streamd.query.normalisation import is_one_word, plain_phrase


@pytest.mark.parametrize(
    ("phrase", "texts"),
    [
        ("dog", ["A dog.", "dogs", "is there a dog?", "  DOG ", "show me the dogs", "any dogs?"]),
        ("dog", ["Tell me when a dog appears", "can you see a dog, please", "a photo of a dog"]),
        ("person", ["people", "a person", "Someone", "is anybody there?", "are there people"]),
        ("person at the door", ["someone at the door", "Alert me if someone is at the door!"]),
        ("person lying on the floor", ["is someone lying on the floor?"]),
        ("bus", ["buses"]),
        ("wolf", ["wolves"]),
        ("child", ["children", "kids"]),
        ("perro", ["¿un perro?"]),
    ],
)
def test_wordings_agree(phrase, texts):
    assert {plain_phrase(text) for text in texts} == {phrase}


@pytest.mark.parametrize(
    "phrase", ["salt and pepper", "glasses", "two dogs", "the", "antelope", "someone's hat", "猫"]
)
def test_words_that_matter_stay(phrase):
    assert plain_phrase(phrase) == phrase


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (" \n?! ", "empty"),
        ("\x00\u200b", "empty"),
        ("x" * 201, "201 characters"),
    ],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(InvalidError, match=cause):
        plain_phrase(text)


def test_a_sentence_with_no_spaces_is_not_one_word():
    assert is_one_word("汽车")
    assert not is_one_word("一个人躺在地板上")
