name: svr
_target_: sklearn.svm.SVR
kernel: rbf
C: 10.0
epsilon: 0.3
gamma: 0.01
space:
  C: {low: 0.3, high: 30.0, log: true}
  gamma: {low: 0.0003, high: 0.03, log: true}
  epsilon: [0.1, 0.3]
