# @package model
screen: 4
hidden: 2
space: {screen: null, hidden: null}
