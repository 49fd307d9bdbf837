"""How the measures are headed and written, in the terminal and in the report alike."""

from dataclasses import dataclass

from streamd.evaluation.measures import Measures
from streamd.evaluation.playback import Playback

NO_VALUE = "-"


@dataclass(frozen=True)
class Column:
    field: str
    heading: str
    meaning: str
    style: str = ".3f"

    def write(self, measures: Measures) -> str:
        value = getattr(measures, self.field)
        return NO_VALUE if value is None else format(value, self.style)


COLUMNS = (
    Column("tap", "TAP", "average precision of the ranking, over time"),
    Column("zp", "ZP", "share of the time on a relevant stream, with no needless switch"),
    Column("switches_a_minute", "Sw/min", "switches a minute", ".1f"),
    Column("precision", "Prec.", "share of the alerts that are true", ".2f"),
    Column("recall", "Recall", "share of the labelled events that raised an alert", ".2f"),
    Column("f1", "F1", "harmonic mean of alert precision and recall", ".2f"),
    Column(
        "span_recall", "Spans", "share of the labelled events during which it was firing", ".2f"
    ),
    Column("median_delay", "Delay", "median seconds from an event's start to its alert", ".1f"),
    Column(
        "false_alerts_a_camera_day",
        "FA/day",
        "false alerts a camera-day, for one rule that is present nowhere",
        ".1f",
    ),
)


def describe_set(playback: Playback) -> str:
    truth = playback.truth
    absent = sum(map(truth.is_absent, range(len(truth.queries))))
    events = sum(span.sure for span in playback.labelled.spans)
    return (
        f"{counted(len(truth.streams), 'stream')}, {truth.seconds / 60:.1f} minutes of video, "
        f"{counted(events, 'event')}, {counted(len(truth.queries), 'query', 'queries')} "
        f"({absent} present nowhere). Sensitivity {playback.setup.sensitivity}; "
        f"{playback.encodes_a_second:.2f} encodes a second for each stream."
    )


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count} {one if count == 1 else many or one + 's'}"
