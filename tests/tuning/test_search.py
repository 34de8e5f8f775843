from dataclasses import replace

import numpy as np
import optuna
import pytest
import xarray as xr
from optuna.storages import InMemoryStorage

from sstcast.data.simulated import SimulatedOcean
from sstcast.errors import InputError
from sstcast.hindcast import Holdout
from sstcast.models.fitting import fit_here
from sstcast.models.nets import stack
from sstcast.tuning.choice import Choice
from sstcast.tuning.periods import periods
from sstcast.tuning.scoring import YEARLY_ERRORS
from sstcast.tuning.search import Search, tune
from sstcast.tuning.space import Range, grid
from sstcast.workflows.searching import search_of
from tests.configs import config_of, options, pipeline_of, run, shortened


def pipeline(*overrides, source=None):
    return pipeline_of(config_of("source=simulated", *overrides), source)


def table(study):
    return [(trial.state.name, trial.params, trial.value) for trial in study.trials]


def test_a_grid_is_every_combination_once():
    points = grid({"a": ["x", "y"], "b": Range(0.001, 0.1, log=True), "c": Range(1, 2)}, 3)
    assert [tuple(point.values()) for point in points] == [
        (a, b, c) for a in "xy" for b in (0.001, 0.01, 0.1) for c in (1, 2)
    ]


@pytest.mark.parametrize(
    ("split", "labels"),
    [
        ("holdout", ["1961-1981"]),
        ("forward", ["1961-1991"]),
        ("two_way", ["1992-2022", "1961-1991"]),
        ("blocked", ["1974-2022", "1961-1973, 1987-2022", "1961-1986, 1999-2022", "1961-1998, 2011-2022", "1961-2010"]),
    ],
)
def test_each_fold_is_tuned_on_its_own_training_rows_in_order(split, labels):
    plan = pipeline("data=wpshrl", "extractor=nino34", f"split={split}", "model=lr").plan()
    found = periods(plan, 3)
    assert [period.label for period in found] == labels
    for year, outer in zip(plan.first_years, plan.folds, strict=True):
        (period,) = (period for period in found if year in period.serves)
        for inner in period.folds(plan.samples.timing, plan.protocol):
            assert set(inner.train) | set(inner.test) <= set(outer.train)
            assert inner.train.max() < inner.test.min()


@pytest.mark.parametrize("split", ["two_way", "blocked"])
def test_no_folds_settings_or_forecast_depend_on_its_own_test_year(split):
    class Other(SimulatedOcean):
        def index(self, name):
            series = super().index(name)
            return series + xr.where(
                (name == "pdo") & (series.time.dt.year == 1965) & (series.time.dt.month < 7), 40, 0
            )

    search = Search({"model.p_enter": Range(1e-9, 0.1, log=True), "extractor.window": [2, 9, 20]}, trials=10, batch=5)
    settings = ("model=lr", f"split={split}", "data.years=[1955,2015]")
    (clean, clean_studies), (other, other_studies) = (
        tune(pipeline(*settings, source=ocean), search) for ocean in (SimulatedOcean(), Other())
    )
    assert table(clean_studies[0]) == table(other_studies[0])
    assert table(clean_studies[-1]) != table(other_studies[-1])
    results = [each.run() for each in (clean, other)]
    forecasts = [each.predictions.forecast[each.predictions.time // 12 == 1965] for each in results]
    np.testing.assert_array_equal(*forecasts)
    assert Choice.of(clean_studies[0]) == Choice.of(other_studies[0])
    windows = {year: settings["extractor.window"] for years, settings, *_ in clean.tuned for year in years}
    assert [each.steps for each in results[0].forecasters] == [windows[year] for year in results[0].plan.first_years]


def test_a_trials_value_is_the_hindcast_of_its_inner_folds_with_the_preparation_refitted():
    base = pipeline("data=wpshrl", "model=lr", "split=forward")
    space = {"extractor.modes": [2, 8], "model.p_enter": [0.01, 0.1]}
    best, (study,) = tune(base, Search(space, "grid", folds=16, winner="best"))
    # With a year in each inner fold, they are the forward hindcast of a record that ends in 1991.
    for trial in study.trials:
        words = [f"{key}={value}" for key, value in trial.params.items()]
        config = config_of(
            "source=simulated",
            "data=wpshrl",
            "model=lr",
            "split=forward",
            "split.first=1976",
            "data.years=[1961,1991]",
            *words,
        )
        assert trial.value == pytest.approx(run(config).predictions.scores()["msss"])
        assert sum(trial.user_attrs[YEARLY_ERRORS]) == pytest.approx(1 - trial.value)
    assert best.extractor.modes == max(study.trials, key=lambda trial: trial.value).params["extractor.modes"]


def test_trials_of_one_shape_are_one_stack_and_each_scores_as_it_would_alone(monkeypatch):
    stacks, train = [], stack.train_stack
    monkeypatch.setattr(
        stack,
        "train_stack",
        lambda net, groups, *a, **k: stacks.append(sum(len(g.seed) for g in groups)) or train(net, groups, *a, **k),
    )
    base = pipeline("model=gru", "extractor.window=4", "model.seeds=2", "model.epochs=3", "model.linear_start=false")
    search = Search(
        {"model.hidden": [3, 5], "model.learning_rate": [0.003, 0.03], "model.weight_decay": [0, 0.1]}, "grid"
    )
    _, (together,) = tune(base, search)
    assert stacks == [4 * 5 * 2] * 2 + [5 * 2]  # trials, inner folds, seeds; then the defaults
    _, (alone,) = tune(base, replace(search, batch=1, prune=False))
    assert [t.value for t in together.trials] == pytest.approx([t.value for t in alone.trials], abs=1e-4)
    assert len({round(trial.value, 3) for trial in alone.trials}) > 5


def test_hopeless_trials_are_pruned_after_one_inner_fold():
    fitted = []

    def counting(jobs):
        fitted.extend(len(job.sets) for job in jobs)
        return fit_here(jobs)

    space = {"model.C": [1, 3, 1e-6], "model.gamma": [0.003, 0.01, 0.02, 0.03]}
    _, (study,) = tune(pipeline("model=svr", "extractor.window=3"), Search(space, "grid", batch=4), fit=counting)
    assert [trial.state.name for trial in study.trials] == ["COMPLETE"] * 8 + ["PRUNED"] * 4
    assert sum(fitted) == 8 * 5 + 4 + 5  # the last are the defaults'


def test_a_trial_that_diverges_or_runs_out_of_memory_fails_alone(monkeypatch):
    def train_small(net, *arguments, train=stack.train_stack, **options):
        if net.hidden > 100:
            raise MemoryError
        return train(net, *arguments, **options)

    monkeypatch.setattr(stack, "train_stack", train_small)
    base = pipeline("model=ann", "model.epochs=3", "model.seeds=2")
    _, (study,) = tune(base, Search({"model.hidden": [4, 400], "model.learning_rate": [0.01, 1e30]}, "grid"))
    assert [trial.state.name for trial in study.trials] == ["COMPLETE", "FAIL", "FAIL", "FAIL"]
    assert "diverged" in study.trials[1].user_attrs["error"]
    assert "do not fit in memory" in study.trials[2].user_attrs["error"]
    with pytest.raises(InputError, match="every trial failed; the first: training diverged"):
        tune(base, Search({"model.learning_rate": [1e30]}, "grid"))


@pytest.mark.parametrize("method", ["bayes", "grid"])
def test_a_search_that_was_stopped_ends_as_one_that_was_not(method):
    base = pipeline("model=lr", "extractor.window=3")
    search = Search({"model.p_enter": Range(1e-40, 0.1, log=True)}, method, trials=15, points=15, batch=5)
    calls, storage = [], InMemoryStorage()

    def interrupted(jobs):
        calls.append(jobs)
        if len(calls) in (2, 5):
            raise KeyboardInterrupt
        return fit_here(jobs)

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            tune(base, search, storage=storage, fit=interrupted)
    (resumed,), (whole,) = tune(base, search, storage=storage)[1], tune(base, search)[1]
    assert table(resumed) == table(whole)
    assert Choice.of(resumed) == Choice.of(whole)
    assert len({trial.params["model.p_enter"] for trial in resumed.trials}) == 15


@pytest.mark.parametrize(
    "data", ["data=wpshrl split=forward split.first=2015", "data=pdo_cells data.box=[32,36,200,200] extractor.window=3"]
)
@pytest.mark.parametrize("model", [model for model in options("model") if model != "mlr"])  # it has no settings
@pytest.mark.slow
def test_every_model_can_be_tuned_in_its_own_space(model, data):
    config = config_of(
        "source=simulated", *data.split(), *shortened(model), "tune=bayes", "tune.trials=2", "tune.folds=2"
    )
    assert np.isfinite(run(config).predictions.forecast).all()


def test_bayes_begins_with_the_defaults_and_finds_better_than_poor_settings():
    words = ("source=simulated", "model=svr", "extractor.window=6", "tune=bayes", "tune.trials=12")
    config = config_of(*words)
    _, (study,) = tune(pipeline_of(config), replace(search_of(config), trials=1))
    assert study.trials[0].params == {"model.C": 1.0, "model.gamma": 0.001, "model.epsilon": 0.3}
    poor = pipeline_of(config).with_settings({"model.gamma": 1.0})
    best, _ = tune(poor, search_of(config))
    assert best.run().predictions.scores()["msss"] > poor.run().predictions.scores()["msss"] + 0.1


@pytest.mark.parametrize("split", ["blocked", "two_way"])
@pytest.mark.parametrize("windows", [[3, 6], [3, 36]])
def test_every_fold_gets_its_winner_whatever_the_windows(split, windows):
    base = pipeline("model=lr", f"split={split}", "data.years=[1950,2015]")
    best, studies = tune(base, Search({"extractor.window": windows, "model.p_enter": [0.001]}, "grid", winner="best"))
    result = best.run()
    assert {each.model.p_enter for each in result.forecasters} == {0.001}
    last_tuned_year = int(studies[-1].study_name[-4:])
    assert last_tuned_year < result.plan.first_years[-1]
    assert [each.steps for each in best.with_model(base.model).run().forecasters] == [
        each.steps for each in result.forecasters
    ]
    with pytest.raises(InputError, match="for other folds"):
        replace(best, split=Holdout(1982)).run()


@pytest.mark.parametrize("method", ["bayes", "grid"])
def test_defaults_outside_the_space_are_kept_unless_the_best_trial_is_asked_for(method):
    base = pipeline("model=ridge", "extractor.window=6")
    search = Search({"model.lag_decay": [6.0, 8.0]}, method, trials=2)
    kept, (study,) = tune(base, search)
    assert Choice.of(study).trial is None
    (period,) = periods(base.plan(), search.folds)
    assert Choice.of(study).defaults_value == pytest.approx(replace(base, split=period).run().predictions.msss())
    np.testing.assert_array_equal(kept.run().predictions.forecast, base.run().predictions.forecast)
    assert tune(base, replace(search, winner="best"))[0].model.lag_decay >= 6


def test_defaults_that_fail_give_way_to_the_best_trial():
    def refusing(jobs):
        return [InputError("no") if job.model.p_enter == 0.05 else fit_here([job])[0] for job in jobs]

    search = Search({"model.p_enter": [0.01]}, "grid")
    best, (study,) = tune(pipeline("model=lr", "extractor.window=2"), search, fit=refusing)
    assert best.model.p_enter == 0.01
    assert "the defaults failed on the inner folds (no)" in Choice.of(study).why


def test_several_searches_cut_a_default_window_to_the_longest_in_the_space():
    base = pipeline("model=ridge", "extractor.window=14", "split=blocked", "split.blocks=2", "data.years=[1930,2015]")
    kept, _ = tune(base, Search({"extractor.window": [1], "model.alpha": [1e9]}, "grid"))
    cut = base.with_settings({"extractor.window": 1})
    np.testing.assert_array_equal(kept.run().predictions.forecast, cut.run().predictions.forecast)


def test_a_range_that_a_study_began_as_whole_numbers_stays_so():
    base, storage = pipeline("model=ridge", "extractor.window=3"), InMemoryStorage()
    tune(base, Search({"model.lag_decay": Range(0, 2)}, trials=2), storage=storage)
    _, (study,) = tune(base, Search({"model.lag_decay": Range(0.0, 2.0)}, trials=4), storage=storage)
    assert [trial.params["model.lag_decay"] in (0, 1, 2) for trial in study.trials] == [True] * 4


def test_a_shorter_window_does_not_move_the_test_into_the_years_of_the_search():
    base = pipeline("model=lr", "extractor.window=2", "split.first=null", "data.years=[1950,2010]")
    best, (study,) = tune(base, Search({"extractor.window": [48], "model.p_enter": [1e-300]}, "grid"))
    assert base.plan().first_years[0] <= int(study.study_name[-4:]) < best.plan().first_years[0]
    assert best.run().forecasters[0].steps == 2


def test_trials_that_were_stored_without_yearly_errors_are_fitted_again_once_and_end_alike():
    base = pipeline("model=ridge", "extractor.window=6", "model.lag_decay=6")
    search = Search({"model.lag_decay": [0.5, 1.0, 5.0]}, "grid")
    _, (today,) = tune(base, search)
    storage = InMemoryStorage()
    earlier = optuna.create_study(storage=storage, study_name=today.study_name, direction="maximize")
    for trial in today.trials[:2]:
        trial.user_attrs = {}
        earlier.add_trial(trial)
    fitted = []

    def counting(jobs):
        fitted.extend(jobs)
        return fit_here(jobs)

    for fits_so_far in (2 + 1 + 1, 5):  # the stored trials, the new one and the defaults; then only the defaults
        _, (resumed,) = tune(base, search, storage=storage, fit=counting)
        assert len(fitted) == fits_so_far
        assert Choice.of(resumed) == Choice.of(today)
    assert Choice.of(today).trial in (0, 1)


def test_the_defaults_of_a_blends_member_are_found():
    search = search_of(config_of("model=blend", "tune=grid", "+model.space.members.lim.penalty=[30,100]"))
    assert search.defaults == {"model.pull": 0.5, "model.members.lim.penalty": 600}
