"""Auditing one stored run."""

import logging
from dataclasses import replace

from sstcast.audit.leak_gap import leak_gap
from sstcast.audit.null_test import null_skill
from sstcast.cli.options import EvaluateConfig
from sstcast.cli.rebuild import stored_pipeline
from sstcast.hindcast import Pipeline
from sstcast.hindcast.pipeline import checked_plans
from sstcast.reports.audit import Audit
from sstcast.runs.stored import StoredRun

log = logging.getLogger(__name__)


def audit_run(run: StoredRun, config: EvaluateConfig) -> Audit:
    pipeline, searches = stored_pipeline(run, config), run.config["tune"]["method"] != "none"
    checked_plans(pipeline)  # an earlier release may have let a leak through
    log.info("Auditing %s on %d surrogates%s", run.label, config.surrogates, ", each with a search" * searches)

    def tuned(untuned: Pipeline) -> Pipeline:
        from sstcast.runs.trials import search_of
        from sstcast.tuning.search import tune

        return tune(replace(untuned, tuned=()), search_of(run.manifest.get("searched", run.config)))[0]

    progress = logging.getLogger("sstcast.tuning")
    progress.setLevel(logging.WARNING)
    try:
        null = null_skill(pipeline, config.surrogates, seed=config.seed, tune=tuned if searches else None)
    finally:
        progress.setLevel(logging.NOTSET)
    return Audit(run, leak_gap(pipeline), null)
