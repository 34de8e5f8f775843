# @package model
linear_start: false
