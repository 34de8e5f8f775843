# @package model
screen: 4
hidden: 2
