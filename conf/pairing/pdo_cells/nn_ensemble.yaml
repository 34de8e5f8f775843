# @package model
seeds: 1
keep: null
