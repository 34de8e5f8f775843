# @package model
C: 1.0
gamma: 0.001
