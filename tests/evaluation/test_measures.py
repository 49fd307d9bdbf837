"""Each expected value is worked out from the definitions in docs/evaluation.md."""

import numpy as np
import pytest

from streamd.errors import InvalidError
from streamd.evaluation.ground_truth import Answers, Truth
from streamd.evaluation.labels import Span
from streamd.evaluation.measures import measure


def ranked(scores, spans, showing=None):
    """One query's measures. `scores` is a row a tick, for the streams a, b, c and so on."""
    scores = np.array([scores], np.float32)
    ticks, streams = scores.shape[1], "abcd"[: scores.shape[2]]
    truth = Truth(["q"], dict.fromkeys(streams, (ticks - 1) / 2), [span(*each) for each in spans])
    shown = np.array([[streams.index(each) for each in showing or "a" * ticks]])
    return measure(Answers(scores, shown, None), truth).overall


def span(stream, start, end, sure=True):
    return Span(stream, "q", start, end, sure)


def alerted(runs, spans, queries=("q",), extra=()):
    """`runs` holds (start, end) for the first query, or (start, end, row), on a 60 s stream."""
    truth = Truth(queries, {"a": 60}, [span("a", *each) for each in spans])
    firing = np.zeros(truth.shape, np.bool_)
    for start, end, *row in runs:
        firing[row or [0], round(2 * start) : round(2 * end)] = True
    answers = Answers(firing.astype(np.float32), np.zeros(truth.shape[:2], np.intp), firing)
    return measure(answers, truth, extra)


def test_average_precision():
    measures = ranked([[0.9, 0.8, 0.7, 0.6]], [("a", 0, 1), ("c", 0, 1)])
    assert measures.tap == pytest.approx((1 + 2 / 3) / 2)


def test_tied_scores_share_the_precision_at_the_end_of_their_tie():
    measures = ranked([[0.5, 0.5, 0.5, 0.1]], [("a", 0, 1), ("b", 0, 1)])
    assert measures.tap == pytest.approx(2 / 3)


def test_an_unsure_stream_is_left_out_of_the_ranking():
    assert ranked([[0.9, 0.8, 0.7]], [("a", 0, 1, False), ("c", 0, 1)]).tap == 1 / 2


def test_a_sure_span_outranks_an_unsure_one():
    assert ranked([[0.1, 0.8]], [("a", 0, 1, False), ("a", 0, 1)]).tap == 1 / 2


def test_a_relevant_stream_with_no_score_comes_last():
    assert ranked([[np.nan, 0.0, 0.0]], [("a", 0, 1)]).tap == pytest.approx(1 / 3)


def test_only_ticks_with_a_relevant_stream_count_and_a_span_excludes_its_end():
    scores = [[0, 1], [1, 0], [0, 1], [0, 1]]
    assert ranked(scores, [("a", 0.5, 1.5)]).tap == (1 + 1 / 2) / 2


def test_queries_weigh_alike_however_long_they_are_present():
    truth = Truth(["q", "r", "absent"], {"a": 2, "b": 2}, [span("a", 0, 2), Span("b", "r", 0, 0.5)])
    scores = np.broadcast_to(np.float32([1, 0]), truth.shape)
    result = measure(Answers(scores, np.zeros((3, 5), np.intp), None), truth)
    assert (result.overall.tap, result.overall.zp) == ((1 + 1 / 2) / 2, (1 + 0) / 2)
    assert result.by_query["absent"].tap is None
    assert result.overall.f1 is None


def test_a_label_counts_no_longer_than_its_video():
    truth = Truth(["q"], {"a": 1.2, "b": 3}, [span("a", 0, 3)])
    assert truth.relevant[0, :, 0].tolist() == [True] * 3 + [False] * 4


def test_zapping():
    # Tick:  0     1     2         3     4      5     6         7
    # Shown: a     a     b         b     c      a     b         c
    #        good  good  needless  good  wrong  good  b ended   nothing is relevant
    spans = [("a", 0, 3.5), ("b", 0.5, 3)]
    measures = ranked(np.zeros((8, 3)), spans, showing="aabbcabc")
    assert measures.zp == 4 / 7
    assert measures.switches_a_minute == pytest.approx(4 / (3.5 / 60))


def test_leaving_a_stream_that_is_no_longer_relevant_is_good():
    assert ranked(np.zeros((2, 2)), [("a", 0, 0.5), ("b", 0, 1)], showing="ab").zp == 1


@pytest.mark.parametrize(
    ("runs", "spans", "verdicts"),
    [
        ([(9, 20)], [(10, 20)], ["true"]),
        ([(8.5, 20)], [(10, 20)], ["false"]),
        ([(22, 24)], [(10, 20)], ["true"]),
        ([(22.5, 24)], [(10, 20)], ["false"]),
        ([(10, 12), (14, 16)], [(10, 20)], ["true", "false"]),
        ([(10, 40)], [(10, 20)], ["true"]),
        ([(10, 40.5)], [(10, 20)], ["false"]),
        ([(10, 50)], [(10, 20, False)], ["unsure"]),
        ([(20, 21)], [(10, 20, False)], ["false"]),
        ([(9.5, 20)], [(8, 10, False), (10, 20)], ["true"]),
        ([(8.5, 20)], [(8, 10, False), (10, 20)], ["unsure"]),
        ([(50, 61)], [(50, 60)], ["true"]),
    ],
)
def test_verdicts(runs, spans, verdicts):
    assert [run.verdict for run in alerted(runs, spans).runs["q"]] == verdicts


def test_an_alert_that_never_resolves_misses_every_later_event():
    overall = alerted([(10, 40)], [(10, 18), (20, 28), (30, 38)]).overall
    assert (overall.precision, overall.recall, overall.f1) == (1, 1 / 3, 1 / 2)


@pytest.mark.parametrize(
    ("runs", "recall"),
    [([(0, 40)], 1), ([(0, 10)], 0), ([(0, 10.5)], 1 / 2), ([(22, 23)], 1 / 2), ([(22.5, 30)], 0)],
)
def test_span_recall_counts_any_firing_in_a_sure_span_or_just_after(runs, recall):
    result = alerted(runs, [(10, 20), (30, 38), (50, 55, False)])
    assert result.overall.span_recall == result.by_query["q"].span_recall == recall
    assert result.overall.described_recall is None


def test_described_things_are_the_queries_of_three_words_or_more():
    queries = ["a car", "a red car", "a man in red"]
    truth = Truth(queries, {"a": 5}, [Span("a", query, 1, 2) for query in queries])
    firing = np.ones(truth.shape, np.bool_)
    firing[2] = False
    answers = Answers(firing.astype(np.float32), np.zeros(truth.shape[:2], np.intp), firing)
    overall = measure(answers, truth).overall
    assert (overall.span_recall, overall.described_recall) == (2 / 3, 1 / 2)


def test_precision_recall_and_delay():
    runs = [(1, 4), (10.5, 12), (13, 14), (24, 26), (40, 41), (45, 46)]
    spans = [(0, 4), (10, 15), (20, 26), (30, 32), (34, 35), (44, 47, False)]
    overall = alerted(runs, spans).overall
    assert (overall.true_alerts, overall.false_alerts, overall.events) == (3, 2, 5)
    assert (overall.precision, overall.recall, overall.f1) == (3 / 5, 3 / 5, 3 / 5)
    assert overall.median_delay == 1
    assert overall.false_alerts_a_camera_day is None


def test_extra_queries_move_the_false_alert_rate_and_not_precision():
    runs = [(10, 20), (1, 2, 1), (1, 2, 2), (5, 6, 2)]
    result = alerted(runs, [(10, 20)], ["q", "listed", "added", "quiet"], {"added", "quiet"})
    assert result.overall.precision == 1 / 2
    assert result.overall.false_alerts_a_camera_day == pytest.approx(3 / (3 * 60 / 86_400))
    assert result.by_query["added"].false_alerts_a_camera_day == pytest.approx(2 * 1440)


def test_a_grid_too_large_to_hold_is_refused():
    with pytest.raises(InvalidError, match="split the set"):
        Truth([str(each) for each in range(1000)], {"a": 86_400}, [])
