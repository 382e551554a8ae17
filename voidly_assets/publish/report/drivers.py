"""What a forecast's inputs are about, in a reader's words."""

import re
from collections.abc import Sequence

from voidly_assets.publish.folder import Document

SUBJECTS = {
    r"anomaly_where": "unconfirmed unusual readings",
    r"election": "the election calendar",
    r"exam": "the exam season",
    r"anniversary": "what happened at this time in past years",
    r"^(neighbour|region|similar|leader|contagion|world)_": "what is happening in other countries",
    r"shutdown": "the record of listed shutdowns",
    r"^(calm|in_incident|incident_(open|showed|days_open|age))": "whether an incident is under way",
    r"incident|^pace|^risk_tier": "the record of past incidents",
    r"^standing": "how much is already blocked",
    r"^tool_": "tests of apps and of tools that get round blocks",
    r"^category_": "changes in particular topics",
    r"volume|measure|^sampling|^high_evidence": "how many tests are run",
    r"spike": "past jumps in blocked tests",
    r"^(noise|volatility|crossing)_|_std": "how much blocked tests vary from day to day",
    r"^(momentum|acceleration|escalation|rise|distance)_": "how blocked tests compare with the usual",
    r"^(block|anomaly)": "the recent share of blocked tests",
    r"^(week|month|day_of)": "the time of the week or year",
}
"""The first pattern that a feature's name holds gives its subject."""


def subject(feature: str) -> str | None:
    return next((words for pattern, words in SUBJECTS.items() if re.search(pattern, feature)), None)


def pushes(drivers: Sequence[Document]) -> dict[str, list[str]]:
    """The subjects that raised a forecast and those that lowered it. A user's own feature keeps its name."""
    net: dict[str, float] = {}
    for driver in drivers:
        words = subject(driver["feature"]) or f"the input “{driver['feature']}”"
        net[words] = net.get(words, 0) + driver["effect"]
    return {
        "Raised": [words for words, effect in net.items() if effect > 0],
        "Lowered": [words for words, effect in net.items() if effect < 0],
    }
