import json

import av
import numpy as np
import pytest

from streamd.cli.calibrate import calibrate
from streamd.core.query import probabilities
from streamd.core.sample import Encodings
from streamd.errors import InvalidError
from streamd.model.calibration import CALIBRATION_FILE, WHOLE_FEATURES, Calibration
from streamd.model.fit import Cases, regress
from streamd.model.phrase_query import PhraseQuery
from streamd.model.weights import DEFAULT_MODEL, model_dir

SHIPPED = Calibration.shipped(DEFAULT_MODEL)


def evaluator(*weights):
    return Calibration(DEFAULT_MODEL, dict(zip(WHOLE_FEATURES, weights, strict=True)))


@pytest.fixture
def drawn():
    """A true calibration, and cases drawn from it in which the last feature never varies."""
    true, dice, count = evaluator(-1, 2, -1, 1, -0.5, 3, 0), np.random.default_rng(0), 20_000
    features = np.column_stack([np.ones(count), dice.normal(size=(count, 5)), np.zeros(count)])
    shown = dice.logistic(size=count) < features @ list(true.weights.values())
    return true, Cases(features, np.zeros(count), shown.astype(float), np.ones(count))


def test_a_fit_finds_the_true_weights_and_keeps_those_it_cannot_see(drawn):
    true, cases = drawn
    expected = {**true.weights, "blank": SHIPPED.weights["blank"]}
    assert regress(cases, SHIPPED.weights) == pytest.approx(expected, abs=0.1)


def test_trust_holds_a_fit_near_its_prior(drawn):
    _, cases = drawn
    prior = evaluator(1, 1, 1, 1, 1, 1, 1)
    assert regress(cases, prior.weights, trust=0.98) == pytest.approx(prior.weights, abs=0.2)


def test_a_model_with_no_calibration_is_refused_with_advice(tmp_path):
    with pytest.raises(InvalidError, match="streamd calibrate SET_DIR --model other/model"):
        Calibration.load("other/model", tmp_path)


@pytest.mark.parametrize(
    "change",
    [{"model": "other"}, {"format": 0}, {"weights": {}}, {"weights": None}]
    + [{"region_weights": {"base": 1}}]
    + [{"weights": dict.fromkeys(WHOLE_FEATURES, value)} for value in ("x", float("nan"))],
)
def test_a_wrong_calibration_is_never_used(tmp_path, change):
    path = model_dir(DEFAULT_MODEL, tmp_path) / CALIBRATION_FILE
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(SHIPPED.as_json() | change))
    with pytest.raises(InvalidError, match=CALIBRATION_FILE):
        Calibration.load(DEFAULT_MODEL, tmp_path)


def test_a_fit_from_before_regions_still_scores_as_it_did(tmp_path, reader, encodings):
    path = model_dir(DEFAULT_MODEL, tmp_path) / CALIBRATION_FILE
    path.parent.mkdir(parents=True)
    weights = evaluator(-3, 0, 0, 0, 0, 0, 0).weights
    path.write_text(json.dumps({"format": 1, "model": DEFAULT_MODEL, "weights": weights}))
    query = PhraseQuery(reader.read("a cat").phrase, Calibration.load(DEFAULT_MODEL, tmp_path))
    [[score]] = probabilities([query], Encodings.stack([encodings["cat"]]))
    assert score == pytest.approx(1 / (1 + np.exp(3)))


@pytest.fixture
def labelled(tmp_path, pictures):
    """Makes a set of one video, which shows a cat for two seconds and then coffee."""

    def make(*rows):
        with av.open(tmp_path / "porch.mp4", "w") as container:
            video = container.add_stream("libx264", rate=2, width=224, height=224)
            for name in ["cat"] * 4 + ["coffee"] * 4:
                container.mux(video.encode(av.VideoFrame.from_ndarray(pictures[name], "rgb24")))
            container.mux(video.encode())
        (tmp_path / "queries.txt").write_text("a cat\ncoffee\na dog\n")
        (tmp_path / "labels.csv").write_text("\n".join(["stream,query,start,end,sure", *rows]))
        return tmp_path

    return make


def test_a_tiny_set_is_fitted_saved_and_does_no_harm(labelled, reader, encodings, capsys):
    folder = labelled("porch,a cat,0,2,yes", "porch,coffee,2,4,yes")
    calibrate(folder, as_json=True, data_dir=folder / "data", no_cache=True)
    printed, own = (
        json.loads(capsys.readouterr().out),
        Calibration.load(DEFAULT_MODEL, folder / "data"),
    )
    assert (printed["events"], printed["calibration"]) == (2, own.as_json())
    assert own != SHIPPED
    for encoding in encodings.values():
        before, after = (
            PhraseQuery(reader.read("a person").phrase, each).factors(encoding)
            for each in (SHIPPED, own)
        )
        assert sum(after.values()) == pytest.approx(sum(before.values()), abs=0.3)


@pytest.mark.parametrize(
    ("row", "model", "cause"),
    [("porch,a cat,0,1,no", None, "no sure span"), ("porch,a cat,0,1,yes", "a/b", "5 or more")],
)
def test_a_set_that_can_teach_nothing_is_refused(labelled, row, model, cause):
    folder = labelled(row)
    with pytest.raises(InvalidError, match=cause):
        calibrate(folder, model, data_dir=folder / "data", no_cache=True)
    assert not (folder / "data").exists()
