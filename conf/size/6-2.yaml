# @package model
screen: 6
hidden: 2
