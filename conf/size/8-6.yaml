# @package model
screen: 8
hidden: 6
space: {screen: null, hidden: null}
