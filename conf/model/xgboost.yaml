name: xgboost
_target_: xgboost.XGBRegressor
n_estimators: 100
max_depth: 2
learning_rate: 0.05
subsample: 0.5
colsample_bytree: 0.3
max_bin: 64
