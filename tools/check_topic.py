"""Judge the named topics against live R without recording: quick feedback on new cases."""

import sys

from oddpoint.bridge import answers, registry
from oddpoint.bridge.judge import judge
from oddpoint.bridge.live import LiveR

failed = 0
for topic in sys.argv[1:]:
    cases = registry.cases_of(topic)
    said = answers.ask(topic, {name: LiveR.pinned(name) for name in {c.oracle for c in cases}})
    failures = [outcome for case in cases if (outcome := judge(case, said)).failure]
    for outcome in failures:
        print(f"{outcome.case.id}: {outcome.failure}")
    print(f"{topic}: {len(cases) - len(failures)} of {len(cases)} cases pass")
    failed += len(failures)
sys.exit(bool(failed))
