name: xgboost
_target_: xgboost.XGBRegressor
n_estimators: 100
max_depth: 2
learning_rate: 0.05
subsample: 0.5
colsample_bytree: 0.3
max_bin: 64
space:
  max_depth: [1, 2, 4]
  n_estimators: {low: 30, high: 300, log: true}
  learning_rate: {low: 0.02, high: 0.1, log: true}
