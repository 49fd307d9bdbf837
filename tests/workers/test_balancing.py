"""Which worker reads which stream."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamd.records.streams import Cost
from streamd.records.workers import WorkerInfo, ties
from streamd_workers.fleet.balancing import Demand, plan

QUIET, BUSY = Demand(0.02, 0.05), Demand(0.03, 0.7)


def worker(name, cores=2, **fields):
    facts = {"device": "cpu", "encodes_per_second": 2.5 * cores} | fields
    return WorkerInfo(name=name, precision="fp32", streams=0, cores=cores, **facts)


def settle(workers, demands, holders=(), tags=(), even_out=False):
    """Each stream's worker once the plan is carried out."""
    tied = {name: ties(dict(tags).get(name, [])) for name in demands}
    after = dict(holders) | plan(workers, tied, dict(holders), demands, even_out)
    return {stream: holder for stream, holder in after.items() if holder}


def many(kind, demand, count):
    return {f"{kind}{number}": demand for number in range(count)}


def loads(workers, demands, holders):
    return [
        sum(demands[name].load_on(each) for name in holders if holders[name] == each.name)
        for each in workers
    ]


def test_streams_spread_by_load_and_not_by_number():
    held = settle([worker("one"), worker("two")], {"busy": BUSY} | many("quiet", QUIET, 7))
    assert Counter(held.values())[held["busy"]] == 1


def test_a_larger_machine_takes_more_and_a_gpu_takes_what_is_busy():
    held = settle([worker("small"), worker("large", 8)], many("quiet", QUIET, 50))
    assert Counter(held.values()) == {"small": 10, "large": 40}
    gpu = worker("gpu", device="cuda:0", encodes_per_second=1000)
    assert Counter(settle([worker("cpu"), gpu], many("busy", BUSY, 22)).values())["cpu"] == 2


def test_a_worker_that_joins_takes_its_share_and_nothing_else_moves():
    demands, old = many("quiet", QUIET, 12), [worker("one"), worker("two")]
    before = settle(old, demands)
    after = settle([*old, worker("new", encodes_per_second=None)], demands, before)
    assert Counter(after.values()) == {"one": 4, "two": 4, "new": 4}
    assert {after[name] for name in demands if after[name] != before[name]} == {"new"}


def test_the_streams_of_a_worker_that_has_gone_are_shared_out():
    demands = many("quiet", QUIET, 6)
    holders = dict(zip(demands, ["one", "one", "two", "two", None, None], strict=True))
    held = settle([worker("one"), worker("two")], demands, holders | {"removed": "one"})
    assert Counter(held.values()) == {"one": 3, "two": 3}


def test_a_large_difference_is_evened_out_and_a_small_one_is_left():
    workers = [worker("one"), worker("two")]
    holders = many("a", "one", 4) | many("b", "two", 1)
    assert settle(workers, dict.fromkeys(holders, QUIET), holders, even_out=True) == holders
    busy = dict.fromkeys(holders, BUSY)
    assert settle(workers, busy, holders) == holders
    assert Counter(settle(workers, busy, holders, even_out=True).values()) == {"one": 3, "two": 2}


def test_a_tied_stream_goes_only_to_a_worker_with_its_tags():
    demands = dict.fromkeys(["cow", "hen", "door", "lost"], QUIET)
    tags = {"cow": ["worker:barn", "outside"], "hen": ["worker:barn"], "lost": ["worker:mill"]}
    workers = [worker("house"), worker("barn", tags=["barn"], only_tagged=True)]
    wrong = {"cow": "house", "door": "barn", "lost": "house"}
    assert settle(workers, demands, wrong, tags) == {"cow": "barn", "hen": "barn", "door": "house"}


def test_a_streams_demand_is_the_same_wherever_it_was_measured():
    def measured(cores, on):
        return Demand.of(Cost(decoded_per_second=1, encoded_per_second=0.5, cores=cores), on)

    on_cpu = measured(0.22, worker("cpu", encode_cpu_seconds=0.4))
    on_gpu = measured(0.021, worker("gpu", device="cuda:0", encode_cpu_seconds=0.002))
    assert on_cpu.cores == pytest.approx(on_gpu.cores)


@given(
    st.lists(st.integers(1, 16), min_size=1, max_size=4),
    st.lists(st.tuples(st.floats(0.007, 0.3), st.floats(0, 2), st.integers(0, 3)), max_size=30),
)
def test_evening_out_never_raises_the_highest_load_and_comes_to_rest(cores, streams):
    workers = [worker(str(number), each) for number, each in enumerate(cores)]
    demands = {f"s{number}": Demand(*each[:2]) for number, each in enumerate(streams)}
    held = {f"s{number}": str(each[2] % len(cores)) for number, each in enumerate(streams)}
    for _ in range(20):
        before, held = held, settle(workers, demands, held, even_out=True)
        assert held.keys() == demands.keys()
        assert max(loads(workers, demands, held)) <= max(loads(workers, demands, before)) + 1e-9
    assert held == before
