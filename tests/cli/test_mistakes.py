import shlex

import pytest
import torch

MISTAKES = {
    "model=gur": "model=gur does not exist; choose from ann, auto, blend, cca, cnn, gru, lim, local, lr, lstm, mean",
    "modle=gru": "unknown key modle; the config has .*model",
    "model.hiden=3": "unknown key model.hiden; this model has .*hidden",
    "+model.hiden=3": "unknown key model.hiden; this model has .*hidden",
    "model=lr model.hidden=3": "unknown key model.hidden; this model has p_enter, p_leave",
    "model=xgboost +model.depth=3": "unknown key model.depth; .*max_depth",
    "model.hidden=0": "model.hidden=0: input should be greater than or equal to 1",
    "model.epochs=many": "model.epochs=many: input should be a valid integer",
    "model.learning_rate=nan": "model.learning_rate=nan: input should be a finite number",
    "model=svr model.C=-1": "SVR: The 'C' parameter",
    "model.keep=11": "model.keep=11 must not exceed model.seeds=10",
    "model.screen=3": "gru cannot read",
    "model.architecture=rnn": "not one of mlp, cnn, gru, lstm",
    "model=cnn model.options.pool=0": "pool",
    "model=lr model.p_enter=0.5": "must not exceed model.p_leave",
    "device=gpu": "device=gpu: input should be 'auto', 'cpu' or 'cuda'",
    "split._target_=os.system": "os.system cannot serve as a split",
    "tune.trials=5": "unknown key tune.trials",
    "tune=bayes tune.trials=0": "tune.trials=0",
    "tune=bayes tune.name=../x": "tune.name=../x: string should match",
    "tune=bayes model.space.hidden=[0,8]": "model.hidden=0",
    "tune=bayes model.space.hidden=8": "model.space.hidden=8 must be a list",
    "data=enso model=ann tune=bayes pretrain.path=a.nc pretrain.space.learning_rate=[-1,1]": "learning_rate=-1",
    "tune=bayes +model.space.hiden=[8]": "unknown key model.hiden",
    "tune=bayes model=svr +model.space.c=[8]": "model.c cannot be searched",
    "tune=bayes model.space.learning_rate.low=0": "above 0 on a log scale",
    "tune=bayes model=lr model.p_enter=0.01": "nothing to tune",
    "tune=grid tune.points=100": "the grid has 30000 points",
    "tune=grid data=wpshrl split=forward split.first=1975": "needs 18 training years",
    "-m tune=grid tune.name=night model=lr,svr": "would name several different studies",
    "compute.address=here": "unknown key compute.address",
    "seed=-1": "seed=-1",
    "model=lr,gru": "add -m",
    "model": "cannot read 'model'",
    "data.years=[2000,1990]": r"must be \[first,last\]",
    "data.years=1990": "data.years=1990: input should be a valid list",
    "data.years=[1700,2000]": "needs the pdo index in 1700-01.*1850-01 to 2000-12",
    "data.years=[1975,2000]": "years to train on, and at least 10 are needed",
    "split.first=2050": "split.first=2050 must be after 1873 and no later than 2010",
    "split=blocked split.blocks=500": "more than the 138 years",
    "extractor.window=5000": "no sample has 5000 months",
    "data=pdo extractor=eofp": "would hand the model its own target; choose extractor=lags",
    "data=wpshrl extractor=lags": "choose nino34, zone, eofg or eofp",
    "data=wpshrl split=holdout split.first=2022": "1 test samples cannot be scored",
    "data=wpshrl extractor.box=[50,60,60,100]": "no ocean cell",
    "data=wpshrl extractor.box=[1,2,201,202]": "no ocean cell",
    "data=wpshrl extractor.box=[190,240,-5,5]": r"must be \[south,north,west,east\]",
    "-m model=lr,gru,gur": "model=gur does not exist",
    "-m data=wpshrl,pdo model=lr extractor=eofp": "its own target",
    "-m model.hidden=4,-4": "model.hidden=-4",
}
if not torch.cuda.is_available():
    MISTAKES["device=cuda"] = "finds no GPU; choose auto or cpu"


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_gets_one_line_before_anything_is_trained_or_written(words, train, tmp_path):
    with pytest.raises(SystemExit, match=f"^error: .*{MISTAKES[words]}") as raised:
        train("source=simulated", *words.split())
    assert "\n" not in raised.value.code
    assert list(tmp_path.iterdir()) == []


def test_missing_observations_give_a_command_that_works_without_them(train, tmp_path, stored_runs):
    with pytest.raises(SystemExit) as raised:
        train("data=wpshrl", "source=observed", "model=lr", "extractor=nino34", "data.years=[1970,2020]")
    message, _, command = raised.value.code.partition("simulated ocean: sstcast train ")
    assert f"http://cmdp.ncc-cma.net/download/Monitoring/Index/M_Atm_Nc.txt and save it as {tmp_path}/data/" in message
    train(*shlex.split(command))
    assert [run.info.run_name for run in stored_runs()[1]] == ["wpshrl-nino34-lr-simulated"]


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("train", "model: ann, auto, blend"),
        ("evaluate", "audit: false"),
        ("explain", "background"),
        ("forecast", "as_of"),
    ],
)
def test_help_shows_the_choices_and_the_keys(command, shown, sstcast, capsys, tmp_path):
    sstcast(command, "--help")
    assert shown in capsys.readouterr().out
    assert list(tmp_path.iterdir()) == []
