# @package model
screen: 12
hidden: 4
space: {screen: null, hidden: null}
