# @package model
screen: 6
hidden: 2
space: {screen: null, hidden: null}
