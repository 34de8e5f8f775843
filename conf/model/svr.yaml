name: svr
_target_: sklearn.svm.SVR
kernel: rbf
C: 10.0
epsilon: 0.3
gamma: 0.01
