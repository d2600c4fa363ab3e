"""The Art tab: how soon its pictures are good."""

from lab.core.threads import using_threads
from lab.runs.limits import Limits
from lab.runs.run import Run
from lab.runs.setup import Setup


def _course(engine, source, describe, **settings):
    run = Run(Setup.checked(engine, source, settings=settings))
    yield describe(run.engine.metrics())
    for seconds in (0.3, 1, 3):
        with using_threads(1):
            run.advance(Limits(seconds=max(seconds - run.seconds * bool(run.steps), 0), endings=True))
        yield describe(run.engine.metrics())


def _error(metrics):
    return f"{metrics['best']:,.0f}"


def pictures(options):
    yield "Work, one thread", "Start", "0.3 s", "1 s", "3 s", "Optimum"
    for title, settings in (("100 words", {}), ("100 words, no repair", {"repair": False, "gather": 0})):
        course = _course("cloud", None, lambda m: f"{m['filled']:.0%}, {m['overlap']:,.0f}", **settings)
        yield f"Cloud of {title}: filled, overlaps", *course, ""
    for title, settings in (
        ("64 tiles across", {"grid": 64}),
        ("64 tiles across, the book's operators", {"grid": 64, "guided": False}),
        ("900 circles", {"medium": "circles"}),
    ):
        optimum = Setup.checked("mosaic", "cat", settings=settings).build().medium.optimum
        yield (
            f"Cat in {title}: error",
            *_course("mosaic", "cat", _error, **settings),
            f"{optimum:,.0f}" if optimum else "",
        )
