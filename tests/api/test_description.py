import numpy as np
import pandas as pd

import sstcast
from sstcast.reports.description import judged_alone, run_verdict


def test_a_run_of_several_leads_has_one_verdict_that_names_those_with_skill():
    rng = np.random.default_rng(0)
    driver = pd.Series(rng.normal(size=600), pd.date_range("1960-01", periods=600, freq="MS"), name="driver")
    target = (driver.shift(2).fillna(0) + 0.3 * rng.normal(size=600)).rename("flow")  # out of reach at lead 3
    run = sstcast.train(target, indices=driver, leads=[1, 2, 3], model="lr", split="holdout", probabilities=False)
    answer, errors, *_ = run_verdict(judged_alone(run._result))
    assert answer == "This run has skill up to 2 months ahead, but no clear skill otherwise."
    assert f"msss {run.metrics['lead_1/msss']:.2f}" in errors
