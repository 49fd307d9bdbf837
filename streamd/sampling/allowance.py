"""A token bucket on a stream's own clock."""

_SLACK = 0.05


class Allowance:
    def __init__(self, rate: float, most: float, first: float) -> None:
        self._rate, self._most = rate, most
        self._tokens, self._time = min(first, most) if rate else 0.0, 0.0

    def saved(self, time: float) -> float:
        self._tokens = min(self._most, self._tokens + max(0.0, time - self._time) * self._rate)
        self._time = max(time, self._time)
        return self._tokens

    def limit(self, tokens: float) -> None:
        self._tokens = min(self._tokens, tokens)

    def spend(self, time: float, tokens: float = 1.0, on_credit: bool = False) -> bool:
        if self.saved(time) < tokens - _SLACK and not on_credit:
            return False
        self._tokens -= tokens
        return True
