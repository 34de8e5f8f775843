"""Auditing one run."""

import logging
from dataclasses import replace

from sstcast.audit.leak_gap import leak_gap
from sstcast.audit.null_test import null_skill
from sstcast.hindcast import Pipeline
from sstcast.hindcast.pipeline import checked_plans
from sstcast.reports.audit import Audit
from sstcast.runs.result import Result
from sstcast.settings.commands import Evaluate
from sstcast.workflows.building import Objects
from sstcast.workflows.rebuilding import as_it_was

log = logging.getLogger(__name__)


def audit(run: Result, settings: Evaluate, objects: Objects = None) -> Audit:
    """Fit the run's pipeline again with each leak in turn, and on surrogate targets. Nothing is written."""
    pipeline = as_it_was(run, settings, objects)
    checked_plans(pipeline)  # an earlier release may have let a leak through
    searches = run.config["tune"]["method"] != "none" and not pipeline.pretrains_a_network
    log.info(
        "Auditing %s on %d surrogates%s", run.label, settings.surrogates, ", each with a search" if searches else ""
    )

    def tuned(untuned: Pipeline) -> Pipeline:
        from sstcast.tuning.search import tune
        from sstcast.workflows.searching import search_of

        return tune(replace(untuned, tuned=()), search_of(run.manifest.get("searched", run.config)))[0]

    progress = logging.getLogger("sstcast.tuning")
    progress.setLevel(logging.WARNING)
    try:
        null = null_skill(pipeline, settings.surrogates, seed=settings.seed, tune=tuned if searches else None)
    finally:
        progress.setLevel(logging.NOTSET)
    return Audit(run, leak_gap(pipeline), null)
