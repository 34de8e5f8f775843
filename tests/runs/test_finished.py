from math import inf, nan

from sstcast.runs.finished import FinishedRun, log_finished


def test_rows_written_directly_are_read_as_those_of_mlflows_client(store):
    series = {"inner_msss": [0.25], "loss": [inf, nan, 0.5], "diverged": [1.0, nan]}
    trial = FinishedRun("it's-3", "FAILED", {"model.alpha": "0.1"}, series, {"job": "trial", "error": "雨"})
    experiment = store.experiment_id("sstcast")
    log_finished(store, experiment, [trial])
    store.database = None  # as for a server
    log_finished(store, experiment, [trial])

    def read(run):
        run_id, content = run.info.run_id, run.to_dictionary()
        assert content["info"].pop("start_time") <= content["info"].pop("end_time")
        content["data"] = {part: sorted(values.items()) for part, values in content["data"].items()}
        steps = [(m.key, m.step, m.value) for key in series for m in store.client.get_metric_history(run_id, key)]
        return repr([content, sorted(steps)]).replace(run_id, "ID")

    one, other = store.tagged_runs(job="trial")
    assert one.data.metrics["loss"] == 0.5
    assert read(one) == read(other)
