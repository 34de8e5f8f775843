# @package model
screen: 8
hidden: 6
