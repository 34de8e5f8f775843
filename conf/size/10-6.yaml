# @package model
screen: 10
hidden: 6
