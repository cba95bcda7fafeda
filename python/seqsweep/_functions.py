"""A function for each of the core's jobs."""

import inspect
from collections.abc import Callable
from typing import Any

from . import _core, _engines, _inputs, _options
from ._database import Database
from ._description import COUNTING, HARDWARE, JOBS, Job, keyword
from ._errors import UsageError, translated
from ._results import Results
from ._waiting import wait

INPUTS = """Each input is a path, a sequence, FASTA text, an open file, a Biopython record,
a (name, sequence) pair, a dict, or a list of paths, sequences, records or pairs.
A database may also be a `Database`."""


def run(job: Job, inputs: list[object], options: dict[str, object]) -> Results[Any]:
    if job["name"] in COUNTING and options.pop("count", False):
        job = JOBS[COUNTING[job["name"]]]
    _options.refuse_unknown(job["name"], options, job["keys"] + HARDWARE)
    first, second = inputs
    if isinstance(first, Database):
        raise UsageError(f"`{job['inputs'][0]}` cannot be a Database")
    other: bytes | _core.Database | list[str] | None = None
    if isinstance(second, Database):
        other, options = second._source(), second._hardware | options
    elif second is not None or not job["inputs"][1].endswith("?"):
        other = _inputs.source(second, job["inputs"][1].rstrip("?"))
    try:
        engine = _engines.engine(_options.settings(options, HARDWARE))
        settings = _options.settings(options, job["keys"])
        task = engine.start(job["name"], _inputs.source(first, job["inputs"][0]), other, settings)
        wait(task, job["name"], bool(options.get("quiet")), stacklevel=3)
        return Results(task.table(), job["row"]["name"], task.messages)
    except _core.Failure as failure:
        raise translated(failure) from None


def signature(job: Job, with_options: bool) -> inspect.Signature:
    Parameter = inspect.Parameter
    parameters = [
        Parameter(name.rstrip("?"), Parameter.POSITIONAL_OR_KEYWORD, default=None if "?" in name else Parameter.empty)
        for name in job["inputs"]
    ]
    if not with_options:
        return inspect.Signature([*parameters, Parameter("options", Parameter.VAR_KEYWORD)])
    defaults = {"count": False} if job["name"] in COUNTING else {}
    defaults |= {keyword(key): key["default"] for key in job["keys"] + HARDWARE}
    parameters += [Parameter(name, Parameter.KEYWORD_ONLY, default=default) for name, default in defaults.items()]
    return inspect.Signature(parameters)


def docstring(job: Job) -> str:
    lines = [f"{job['about']}.", "", f"Gives `Results` of `{job['row']['name']}`.", INPUTS, "", "Options:"]
    if job["name"] in COUNTING:
        lines.append(f"    count: Do what `{COUNTING[job['name']]}()` does instead")
    for key in job["keys"] + HARDWARE:
        choices = f" ({', '.join(key['choices'])})" if key["choices"] else ""
        lines.append(f"    {keyword(key)}: {key['help']}{choices}")
    return "\n".join(lines)


def function(job: Job) -> Callable[..., Results[Any]]:
    inputs = signature(job, with_options=False)

    def call(*arguments: object, **keywords: object) -> Results[Any]:
        bound = inputs.bind(*arguments, **keywords)
        bound.apply_defaults()
        return run(job, list(bound.args), bound.kwargs)

    call.__name__ = call.__qualname__ = job["name"]
    call.__module__, call.__doc__ = "seqsweep", docstring(job)
    call.__dict__["__signature__"] = signature(job, with_options=True)
    return call
