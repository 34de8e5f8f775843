# @package model
screen: 8
hidden: 4
