# @package model
screen: 12
hidden: 6
