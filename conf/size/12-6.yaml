# @package model
screen: 12
hidden: 6
space: {screen: null, hidden: null}
