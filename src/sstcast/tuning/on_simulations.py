"""Scoring a pre-trained network's settings on climate models that it has not seen. No observation is scored."""

from collections.abc import Sequence

import numpy as np
from optuna import Study, Trial, TrialPruned
from optuna.trial import TrialState

from sstcast.errors import InputError
from sstcast.hindcast.pipeline import Pipeline, Settings
from sstcast.hindcast.pretraining.networks import Network
from sstcast.tuning.scoring import LOSS_CURVES, YEARLY_ERRORS

HELD_OUT_MODELS = "held-out climate models"  # the study's name


class SimulationScorer:
    """Like `Scorer`, with climate models for its years, and the first epoch for its first inner fold."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    def tell(self, study: Study, batch: Sequence[tuple[Trial, Settings]], stages: list[slice]) -> None:
        """With more than one stage, a trial may be pruned after its first epoch."""
        for trial, settings in batch:

            def on_epoch(held_loss: np.ndarray, trial: Trial = trial) -> None:
                if not study.get_trials(deepcopy=False)[trial.number].intermediate_values:
                    trial.report(1 - held_loss[0], step=0)
                    if len(stages) > 1 and trial.should_prune():
                        raise TrialPruned

            try:
                learnt = [network.train(on_epoch) for network in self._networks(settings)]
                on_epoch(learnt[0].held_loss)  # of one that had finished before
            except TrialPruned:
                study.tell(trial, state=TrialState.PRUNED)
            except (InputError, MemoryError) as error:
                trial.set_user_attr("error", str(error) or type(error).__name__)
                study.tell(trial, state=TrialState.FAIL)
            else:
                errors = np.mean([each.held_errors for each in learnt], axis=0)
                curves = {"train_loss": learnt[0].train_loss.tolist(), "held_out_loss": learnt[0].held_loss.tolist()}
                trial.set_user_attr(YEARLY_ERRORS, errors.tolist())
                trial.set_user_attr(LOSS_CURVES, curves)
                study.tell(trial, 1 - errors.sum())

    def errors_of(self, settings: Settings) -> list[float] | Exception:
        try:
            return np.mean([network.learnt.held_errors for network in self._networks(settings)], axis=0).tolist()
        except (InputError, MemoryError) as error:
            return error

    def _networks(self, settings: Settings) -> list[Network]:
        """Those that the cases need: one for each season, or for each year of leads."""
        changes_plans = any(key.startswith("extractor.") for key in settings)
        changed = self.pipeline.with_settings(settings)
        assert changed.pretraining
        cases = (changed if changes_plans else self.pipeline).by_case()
        networks = [changed.pretraining.network(case.plan(), 0, changed.model) for case in cases]
        return list({network.checkpoint: network for network in networks}.values())
